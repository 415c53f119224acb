package queue

import (
	"testing"

	"example.com/acme/shop/step"
)

func TestDrain(t *testing.T) {
	t.Run("empty queue", func(t *testing.T) { step.Step(t, "ok-queue-empty") })
	t.Run("busy", func(t *testing.T) {
		t.Run("two consumers (1+1)", func(t *testing.T) { step.Step(t, "queue-two") })
	})
}
