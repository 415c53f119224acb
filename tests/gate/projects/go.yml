go: &go
  command: go test -vet=off ./...
  own: {command: go test -vet=off -json ./... >out.json, report: out.json}
  passes: ""
  fails: t.Fatal("no till")
  files:
    go.mod: "module example.com/shop\ngo 1.20\n"
    a/a_test.go: |
      package a
      import ("os"; "syscall"; "testing"; "time")
      var _, _, _ = os.Exit, syscall.Exit, time.Sleep
      var after = func(t *testing.T) {}
      func TestTill(t *testing.T) {
          t.Run("flaky", func(t *testing.T) { BODY })
          t.Run("flaky too", func(t *testing.T) { t.Log("noise") })
          after(t)
      }
      func TestLater(t *testing.T) {}
  cases:
    other: &other {files: {a/b_test.go: "package a\nimport \"testing\"\nfunc TestB(t *testing.T) { t.Fatal(1) }"}}
    namesake:
      files:
        b/b_test.go: |
          package b
          import "testing"
          func TestTill(t *testing.T) { t.Run("flaky", func(t *testing.T) { t.Fatal(1) }) }
    bail: {flags: -failfast -shuffle=on -count=2 -v, truth: green}
    bail-hides: {<<: *other, flags: -failfast}
    own-skip: {<<: *other, flags: -skip TestB, truth: green}
    one-folder: {<<: *other, command: cd a && go test -vet=off -run TestTill, truth: green}
    own-exec: {flags: -exec=env, truth: green, gate: red}
    parent-fails: {files: {a/b_test.go: "package a\nimport \"testing\"\nfunc init() { after = (*testing.T).Fail }"}}
    parent-logs:
      truth: green
      files: {a/b_test.go: "package a\nimport \"testing\"\nfunc init() { after = func(t *testing.T) { t.Log(1) } }"}
    parent-fails-once:
      files:
        a/b_test.go: |
          package a
          import ("os"; "testing")
          func init() { after = func(t *testing.T) { if os.Mkdir("ran", 0o755) == nil { t.Error(1) } } }
    leaked-output:
      flags: -timeout=10s
      files:
        a/b_test.go: |
          package a
          import ("os"; "os/exec"; "testing")
          func TestB(t *testing.T) { c := exec.Command("sleep", "15"); c.Stdout = os.Stdout; c.Start() }
    teardown:
      files: {a/b_test.go: "package a\nimport (\"os\"; \"testing\")\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(1) }"}
    build: {files: {b/b_test.go: "package b\nfunc TestB(t *nothing.T) {}"}}
    other-crashes-once:
      files:
        a/b_test.go: |
          package a
          import ("os"; "testing")
          func TestB(t *testing.T) { if os.Mkdir("ran", 0o755) == nil { os.Exit(1) } }
    panic: {fails: panic("no till"), truth: green}
    panic-in-parallel: {fails: t.Parallel(); panic("no till"), truth: green}
    goroutine: {fails: 'go func() { panic("no till") }(); time.Sleep(time.Second)', truth: green}
    stray-panic:
      passes: time.Sleep(time.Second)
      fails: time.Sleep(time.Second)
      files:
        a/0_test.go: |
          package a
          import ("testing"; "time")
          func TestLeaky(t *testing.T) { go func() { time.Sleep(300 * time.Millisecond); panic("no") }() }
    crash: {fails: os.Exit(1), truth: green}
    exit: {fails: os.Exit(0), truth: green}
    exit-hides: {<<: *other, fails: syscall.Exit(0)}
    hang: {fails: time.Sleep(time.Hour), timeout: 1, truth: green}
    timeout: {fails: time.Sleep(time.Hour), flags: -timeout=2s, truth: green}
    coverage:
      command: go test -vet=off -coverprofile=c.out ./... && ! grep ' 0$' c.out
      files: {a/a.go: "package a\nfunc Unused() int { return 1 }"}
    no-tests:
      truth: green
      command: make -s -f other.mk
      files:
        other.mk: "all:\n\tgo build $(GOFLAGS) ./cmd/tool\n\techo in | go run ./cmd/tool | grep -x in\n\tgo test -vet=off ./a\n"
        cmd/tool/main.go: "package main\nimport (\"io\"; \"os\")\nfunc main() { io.Copy(os.Stdout, os.Stdin) }"
    runs-go-itself:
      truth: green
      files:
        a/b_test.go: |
          package a
          import ("os/exec"; "testing")
          func TestB(t *testing.T) { if exec.Command("go", "test", "-vet=off", "./testdata").Run() == nil { t.Fail() } }
        a/testdata/a_test.go: "package a\nimport \"testing\"\nfunc TestFlaky(t *testing.T) { t.Fail() }"

gotestsum:
  <<: *go
  command: gotestsum -- -vet=off ./...
  own: {command: gotestsum --junitfile out.xml -- -vet=off ./..., report: out.xml}
  cases:
    other: *other
    panic: {fails: panic("no till"), truth: green}
    retries: {command: gotestsum --rerun-fails --packages ./... -- -vet=off, truth: green}
