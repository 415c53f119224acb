package cache

import (
	"testing"

	"example.com/acme/shop/step"
)

func TestGet(t *testing.T) { step.Step(t, "ok-cache-get") }
