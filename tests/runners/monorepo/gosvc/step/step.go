package step

import (
	"os"
	"strings"
	"testing"
)

func Step(t *testing.T, name string) {
	t.Helper()
	ran, _ := os.ReadFile(os.Getenv("RAN"))
	isFirst := !strings.Contains("\n"+string(ran), "\n"+name+"\n")
	os.WriteFile(os.Getenv("RAN"), append(ran, name+"\n"...), 0o600)
	mode := os.Getenv("FAILING")
	if mode == "all" || !strings.HasPrefix(name, "ok") && (mode == "some" || mode == "once" && isFirst) {
		t.Fatalf("the lease of %s was lost", name)
	}
}
