cargo: &cargo
  command: cargo test --offline
  passes: ""
  fails: panic!("no till")
  files:
    Cargo.toml: &manifest |
      [package]
      name = "my-till"
      version = "0.1.0"
      edition = "2021"
      [lib]
      doctest = false
    src/lib.rs: |
      #[test] fn flaky() { BODY }
      #[test] #[ignore] fn ignored() { panic!() }
      #[test] fn steady() { assert!(!std::path::Path::new("broken").exists()) }
      #[test] fn very_flaky() { assert!(!std::path::Path::new("very").exists()) }
  cases:
    other: &other {files: {broken: ""}}
    longer-name: {files: {very: ""}}
    namesake: &namesake {files: {tests/b.rs: "#[test] fn flaky() { panic!() }"}}
    build: &build {files: {tests/b.rs: "fn ("}}
    quiet: {flags: -q, truth: green}
    uncaptured: {flags: -- --nocapture --test-threads=1 --color=always, truth: green}
    own-filter: {<<: *other, flags: -- --skip stead, truth: green}
    alone: {<<: *other, flags: flaky -- --exact, truth: green}
    other-crashes: &other-crashes {files: {tests/b.rs: "#[test] fn b() { std::process::abort() }"}}
    crash: {fails: std::process::abort(), flags: -- --test-threads=1, truth: green}
    exit-hides: {<<: *other, fails: std::process::exit(0), flags: -- --test-threads=1}
    hang: &hang {fails: "loop { std::thread::park() }", timeout: 1, truth: green}
    own-runner: &own-runner
      files: {.cargo/config.toml: "[target.'cfg(all())']\nrunner = 'false'"}
    late-runner:
      command: mkdir .cargo && mv config.toml .cargo && cargo test --offline
      files: {config.toml: "[target.'cfg(all())']\nrunner = 'false'"}
    no-tests:
      truth: green
      command: echo in | cargo run -q --offline | grep -x in && cargo test --offline
      files:
        Cargo.toml: "[package]\nname = 'my-till'\nedition = '2021'\n[[test]]\nname = 'b'\nharness = false"
        src/main.rs: "fn main() { std::io::copy(&mut std::io::stdin(), &mut std::io::stdout()).unwrap(); }"
        tests/b.rs: 'fn main() { std::fs::create_dir("once").unwrap(); assert_eq!(std::env::args().len(), 1) }'

nextest:
  <<: *cargo
  command: cargo nextest run --offline
  own:
    command: cargo nextest run --offline --config-file junit.toml
    report: target/nextest/default/junit.xml
  files:
    Cargo.toml: *manifest
    junit.toml: "[profile.default]\njunit.path = 'junit.xml'"
    src/lib.rs: |
      #[test] fn flaky() { BODY }
      #[test] fn steady() { assert!(!std::path::Path::new("broken").exists()) }
  cases:
    bail-hides: {<<: *other, flags: --fail-fast -j1}
    namesake: *namesake
    build: *build
    other-crashes: *other-crashes
    retries:
      truth: green
      flags: --retries 1
      files: {tests/b.rs: '#[test] fn b() { assert!(std::fs::create_dir("once").is_err()) }'}
    crash: {fails: std::process::abort(), truth: green}
    hang: *hang
    timeout:
      <<: *hang
      timeout: 120
      files: {.config/nextest.toml: "[profile.default]\nslow-timeout = {period = '3s', terminate-after = 1}"}
    leak:
      files:
        .config/nextest.toml: "[profile.default]\nleak-timeout = {period = '200ms', result = 'fail'}"
        tests/b.rs: '#[test] fn b() { std::process::Command::new("sleep").arg("3").spawn().unwrap(); }'
    own-runner: *own-runner
