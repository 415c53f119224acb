package queue

import (
	"testing"

	"example.com/acme/shop/step"
)

func TestGet(t *testing.T) { step.Step(t, "queue-get") }

func TestGetAll(t *testing.T) { step.Step(t, "ok-queue-all") }
