package basket

import (
	"os"
	"testing"
)

var count int

func add() { count++ }

func TestLoad(t *testing.T) {
	t.Run("missing", func(t *testing.T) {
		t.Log("loading the basket")
		if _, err := os.ReadFile(t.TempDir() + "/basket.json"); err != nil {
			t.Fatalf("cannot load: %v", err)
		}
	})
}

func TestRace(t *testing.T) {
	done := make(chan bool)
	go func() { add(); done <- true }()
	add()
	<-done
}

func TestTotal(t *testing.T) {
	var prices map[int]int
	prices[os.Getpid()] = 1
}
