# For each runner, a project whose test "flaky" fails and is disabled, and what else can go wrong in its run.
# A case adds files or flags. In a file, THEN stands for the body of the disabled test.
# Cases whose names start with "ok" are to be forgiven.

pytest:
  command: pytest --junitxml=out.xml
  then: raise OSError("no till")
  files:
    test_a.py: |
      import os, pytest
      def test_flaky():
          THEN
      def test_steady(): pass
  cases:
    ok-in-parallel: {flags: -n2}
    ok-within-maxfail: {flags: --maxfail=5}
    other: {files: {test_b.py: "def test_other(): assert 0"}}
    namesake: {files: {test_b.py: "def test_flaky(): assert 0"}}
    bail: {flags: -x}
    bail-by-config: {files: {pytest.ini: "[pytest]\naddopts = -x"}}
    collection: {files: {test_b.py: "import no_such_module"}, flags: --continue-on-collection-errors}
    exit: {files: {test_b.py: "import pytest\ndef test_b(): pytest.exit('enough', 1)"}}
    crash: {files: {test_b.py: "import os\ndef test_b(): os.abort()"}}
    worker-crash: {then: os._exit(1), flags: -n1}
    teardown:
      files:
        conftest.py: |
          import pytest
          @pytest.fixture(scope="session", autouse=True)
          def server():
              yield
              raise OSError("it leaks")
      flags: -k flaky

jest:
  command: npx jest -i --reporters=default --reporters=jest-junit
  report: junit.xml
  then: throw new Error("no till")
  files:
    package.json: "{}"
    a.test.js: |
      test("flaky", async () => { THEN });
      test("steady", () => {});
    z.test.js: test("later", () => {});
  cases:
    ok-own-timeout: {then: "await new Promise(() => {})", flags: --testTimeout=50}
    other: {files: {b.test.js: "test('other', () => { throw new Error('no') });"}}
    namesake: {files: {b.test.js: "test('flaky', () => { throw new Error('no') });"}}
    bail: {flags: --bail}
    bail-by-config: {files: {package.json: '{"jest": {"bail": 1}}'}}
    collection: {files: {b.test.js: "require('no-such-module');"}}
    teardown: {files: {b.test.js: "afterAll(() => { throw new Error('no') }); test('b', () => {});"}}
    crash: {files: {z.test.js: "test('b', () => process.exit(1));"}}
    coverage:
      files:
        package.json: '{"jest": {"coverageThreshold": {"global": {"lines": 90}}, "collectCoverageFrom": ["idle.js"]}}'
        idle.js: exports.idle = 1;
      flags: --coverage
    global-teardown:
      files: {package.json: '{"jest": {"globalTeardown": "./end.js"}}', end.js: "module.exports = () => { throw new Error('no') };"}

vitest:
  command: npx vitest run --globals --no-file-parallelism --reporter=default --reporter=junit --outputFile=out.xml
  then: throw new Error("no till")
  files:
    package.json: "{}"
    a.test.js: |
      test("flaky", () => { THEN });
      test("steady", () => {});
  cases:
    other: {files: {b.test.js: "test('other', () => { throw new Error('no') });"}}
    namesake: {files: {b.test.js: "test('flaky', () => { throw new Error('no') });"}}
    bail: {flags: --bail=1}
    bail-by-config: {files: {vitest.config.mjs: "export default { test: { bail: 1 } };"}}
    collection: {files: {b.test.js: "import 'no-such-module';"}}
    teardown: {files: {b.test.js: "describe('b', () => { afterAll(() => { throw new Error('no') }); test('b', () => {}); });"}}
    unhandled: {files: {b.test.js: "test('b', async () => { Promise.reject(new Error('no')); await new Promise((go) => setTimeout(go, 50)); });"}}
    crash: {files: {b.test.js: "test('b', () => process.kill(process.pid, 'SIGKILL'));"}}

playwright:
  command: PLAYWRIGHT_JUNIT_OUTPUT_NAME=out.xml npx playwright test --workers=1 --reporter=list,junit
  then: throw new Error("no till")
  files:
    package.json: "{}"
    a.spec.js: |
      const { test } = require("@playwright/test");
      test("flaky", async () => { THEN });
      test("steady", () => {});
  cases:
    ok-own-timeout: {then: "await new Promise(() => {})", flags: --timeout=500}
    ok-another-retried: &retried
      files: {b.spec.js: "const { test } = require('@playwright/test'); test('b', ({}, info) => { if (!info.retry) throw new Error('no') });"}
      flags: --retries=1
    flaky-is-fatal: {<<: *retried, flags: --retries=1 --fail-on-flaky-tests}
    namesake: {files: {b.spec.js: "require('@playwright/test').test('flaky', () => { throw new Error('no') });"}}
    bail: {flags: -x}
    collection: {files: {b.spec.js: "require('no-such-module');"}}
    crash: {then: process.exit(1)}
    timeout:
      files: {b.spec.js: "require('@playwright/test').test('b', () => new Promise(() => {}));"}
      flags: --global-timeout=6000
    global-teardown:
      files: {playwright.config.js: "module.exports = { globalTeardown: './end.js' };", end.js: "module.exports = () => { throw new Error('no') };"}

node:
  command: node --test --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=out.xml
  then: throw new Error("no till")
  files:
    a.test.js: |
      const { describe, test, after } = require("node:test");
      describe("till", () => {
        test("flaky", () => { THEN });
        test("steady", () => {});
      });
  cases:
    namesake: {files: {b.test.js: "const { describe, test } = require('node:test'); describe('till', () => test('flaky', () => { throw new Error('no') }));"}}
    collection: {files: {b.test.js: "require('no-such-module');"}}
    teardown: {files: {b.test.js: "const { describe, test, after } = require('node:test'); describe('b', () => { after(() => { throw new Error('no') }); test('b', () => {}); });"}}
    parent: {files: {b.test.js: "require('node:test')('b', async (t) => { await t.test('c', () => {}); throw new Error('no') });"}}
    crash: {files: {b.test.js: "require('node:test')('b', () => process.abort());"}}

go: &go
  command: gotestsum --junitfile out.xml -- ./... -count=1
  then: t.Fatal("no till")
  files:
    go.mod: "module example.com/shop\ngo 1.19"
    a/a_test.go: |
      package a
      import ("os"; "testing"; "time")
      var _, _ = os.Exit, time.Sleep
      func TestTill(t *testing.T) {
          t.Run("flaky", func(t *testing.T) { THEN })
          t.Run("steady", func(t *testing.T) {})
      }
      func TestLater(t *testing.T) {}
  cases:
    namesake: {files: {b/b_test.go: "package b\nimport \"testing\"\nfunc TestTill(t *testing.T) { t.Run(\"flaky\", func(t *testing.T) { t.Fatal(1) }) }"}}
    bail: {flags: -failfast}
    panic: {then: panic("no till")}
    crash: {then: os.Exit(1)}
    timeout: {then: time.Sleep(time.Minute), flags: -timeout=1s}
    build: {files: {b/b_test.go: "package b\nfunc TestB(t *nothing.T) {}"}}
    teardown: {files: {b/b_test.go: "package b\nimport (\"os\"; \"testing\")\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(1) }"}}

go-json:
  <<: *go
  command: go test >out.json ./... -json -count=1
  report: out.json

maven:
  command: mvn -B test
  report: target/surefire-reports/*.xml
  like: jvm/billing/pom.xml
  then: throw new IllegalStateException("no till");
  files:
    src/test/java/com/acme/ATest.java: |
      package com.acme;
      public class ATest {
        @org.junit.Test public void flaky() { THEN }
        @org.junit.Test public void steady() {}
      }
  cases:
    namesake: {files: {src/test/java/com/other/ATest.java: "package com.other; public class ATest { @org.junit.Test public void flaky() { throw new Error(); } }"}}
    bail: {flags: -Dsurefire.skipAfterFailureCount=1}
    later-phases: {flags: package}
    build: {files: {src/test/java/com/acme/BTest.java: "class {"}}
    setup: {files: {src/test/java/com/acme/BTest.java: "package com.acme; public class BTest { @org.junit.BeforeClass public static void up() { throw new Error(); } @org.junit.Test public void b() {} }"}}
    crash:
      files: {src/test/java/com/acme/BTest.java: "package com.acme; public class BTest { @org.junit.Test public void b() { System.exit(1); } }"}
      flags: -Dsurefire.runOrder=alphabetical

gradle:
  command: gradle --console=plain test
  report: "**/build/test-results/test/*.xml"
  like: jvm/tax/build.gradle
  then: throw new IllegalStateException("no till");
  files:
    settings.gradle: rootProject.name = "till"
    src/test/java/com/acme/ATest.java: |
      package com.acme;
      class ATest {
        @org.junit.jupiter.api.Test void flaky() { THEN }
        @org.junit.jupiter.api.Test void steady() {}
      }
  cases:
    ok-continue: {flags: --continue}
    namesake: {files: {src/test/java/com/other/ATest.java: "package com.other; class ATest { @org.junit.jupiter.api.Test void flaky() { throw new Error(); } }"}}
    bail: {flags: --fail-fast}
    later-task: &lint
      files: {settings.gradle: "rootProject.name = 'till'\ninclude 'lint'", lint/build.gradle: "tasks.register('test') { mustRunAfter ':test'; doLast { throw new GradleException('no') } }"}
    another-task: {<<: *lint, flags: --continue}
    crash: {files: {src/test/java/com/acme/BTest.java: "package com.acme; class BTest { @org.junit.jupiter.api.Test void b() { System.exit(1); } }"}}

nextest:
  command: cargo nextest run
  report: target/nextest/default/junit.xml
  then: panic!("no till")
  files:
    Cargo.toml: "[package]\nname = 'till'\nversion = '0.1.0'\nedition = '2021'"
    .config/nextest.toml: "[profile.default]\nfail-fast = false\ntest-threads = 1\njunit.path = 'junit.xml'"
    src/lib.rs: |
      #[test] fn flaky() { THEN }
      #[test] fn steady() {}
  cases:
    namesake: {files: {tests/b.rs: "#[test] fn flaky() { panic!() }"}}
    bail: {flags: --fail-fast}
    crash: {then: "std::process::abort()"}
    build: {files: {tests/b.rs: "fn ("}}
