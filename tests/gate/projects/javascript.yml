jest:
  with: [latest, older]
  command: node_modules/.bin/jest
  own: {command: node_modules/.bin/jest --reporters=default --reporters=jest-junit, report: junit.xml}
  passes: ""
  fails: throw new Error("no till")
  files:
    package.json: "{}"
    a.test.js: |
      describe("till", () => {
        test("flaky", async () => { BODY });
        test("steady", () => {});
      });
    z.test.js: test("later", () => {});
  cases:
    other: {files: {b.test.js: "test('other', () => { throw new Error('no') });"}}
    namesake: {files: {b.test.js: "describe('till', () => test('flaky', () => { throw new Error('no') }));"}}
    twin: {files: {a.test.js: "describe('till', () => { test('flaky', () => { BODY }); test('flaky', () => { throw new Error('no') }); });"}}
    own-timeout: {fails: "await new Promise(() => {})", flags: --testTimeout=500, truth: green}
    workers: {flags: --maxWorkers=2 --no-cache, truth: green}
    bail: {flags: --bail -i, truth: green}
    snapshot:
      fails: expect(1).toMatchSnapshot()
      flags: --ci
      truth: green
    collection: {files: {b.test.js: "require('no-such-module');"}}
    teardown: {files: {a.test.js: "describe('till', () => { afterEach(() => { throw new Error('no') }); test('flaky', () => { BODY }); });"}}
    stray-error:
      files:
        a.test.js: |
          describe("till", () => {
            test("leaky", () => { setTimeout(() => { throw new Error("no") }, 200); });
            test("flaky", async () => { await new Promise((go) => setTimeout(go, 400)); BODY });
          });
      flags: --forceExit a.test.js
    leak: {files: {a.test.js: "describe('till', () => { let open; afterEach(() => { if (open) throw new Error('no') }); test('flaky', () => { open = 1; BODY }); });"}}
    other-crashes: {files: {z.test.js: "test('b', () => process.exit(1));"}, flags: -i}
    crash: {fails: process.exit(1), flags: -i, truth: green}
    hang: {fails: "for (;;) {}", timeout: 2, truth: green}
    coverage:
      files:
        package.json: '{"jest": {"coverageThreshold": {"global": {"lines": -1}}, "collectCoverageFrom": ["idle.js"]}}'
        idle.js: "exports.idle = 1;\nexports.lazy = 2;"
      flags: --coverage
    global-teardown:
      files: {package.json: '{"jest": {"globalTeardown": "./end.js"}}', end.js: "module.exports = () => { throw new Error('no') };"}

vitest:
  with: [latest, older]
  command: node_modules/.bin/vitest run --globals
  own: {command: node_modules/.bin/vitest run --globals --reporter=junit --outputFile=out.xml, report: out.xml}
  passes: ""
  fails: throw new Error("no till")
  files:
    package.json: "{}"
    a.test.js: |
      describe("till", () => {
        test("flaky", async () => { BODY });
        test("steady", () => {});
      });
  cases:
    other: {files: {b.test.js: "test('other', () => { throw new Error('no') });"}}
    namesake: {files: {b.test.js: "describe('till', () => test('flaky', () => { throw new Error('no') }));"}}
    threads: {flags: --pool=threads --no-isolate, truth: green}
    own-timeout: {fails: "await new Promise(() => {})", flags: --testTimeout=500, truth: green}
    soft: {fails: "expect.soft(1).toBe(2)", truth: green}
    bail: {files: {vitest.config.mjs: "export default { test: { bail: 1, retry: 1 } };"}, truth: green}
    collection: {files: {b.test.js: "import 'no-such-module';"}}
    teardown: {files: {a.test.js: "describe('till', () => { afterEach(() => { throw new Error('no') }); test('flaky', () => { BODY }); });"}}
    unhandled: {files: {b.test.js: "test('b', async () => { Promise.reject(new Error('no')); await new Promise((go) => setTimeout(go, 50)); });"}}
    crash: {fails: "process.kill(process.pid, 'SIGKILL')", truth: green}
    coverage:
      files: {idle.js: "export const idle = 1;"}
      flags: --coverage --coverage.include=idle.js --coverage.thresholds.lines=90

mocha:
  with: [latest, older]
  command: node_modules/.bin/mocha
  passes: ""
  fails: throw new Error("no till")
  files:
    package.json: "{}"
    test/a.js: |
      describe("till", () => {
        it("flaky", async () => { BODY });
        it("steady", () => {});
      });
  cases:
    namesake: {files: {test/b.js: "describe('till', () => it('flaky', () => { throw new Error('no') }));"}}
    bail-hides: {files: {.mocharc.json: '{"bail": true}', test/b.js: "it('other', () => {}); describe('z', () => it('z', () => { throw new Error('no') }));"}}
    bail: {flags: --bail --retries=1 --forbid-pending, truth: green}
    parallel: {flags: --parallel --jobs=2, truth: green}
    own-timeout: {fails: "await new Promise((go) => setTimeout(go, 900))", flags: --timeout=500, truth: green}
    teardown: {files: {test/b.js: "after(() => { throw new Error('no') });"}}
    crash: {fails: process.exit(0), truth: green}
    uncaught: {fails: "await new Promise(() => setTimeout(() => { throw new Error('no') }, 50))", truth: green}
    stray-error:
      flags: --exit
      files:
        test/a.js: |
          describe("till", () => {
            it("leaky", () => { setTimeout(() => { throw new Error("no") }, 300); });
            it("flaky", async () => { await new Promise((go) => setTimeout(go, 600)); BODY });
          });
    runs-mocha-itself:
      fails: process.exit(1)
      truth: green
      files:
        fixture.js: "it('inner', () => { throw new Error('no') });"
        test/0.js: "it('nested', (done) => { new (require('mocha').Mocha || require('mocha'))({ reporter: 'min' }).addFile('fixture.js').run((failed) => done(failed ? null : new Error())); });"

node:
  with: [installed, latest, node26]
  command: node --test
  own: {command: node --test --test-reporter=junit --test-reporter-destination=out.xml, report: out.xml}
  passes: ""
  fails: throw new Error("no till")
  files:
    a.test.mjs: |
      import test, { describe } from "node:test";
      describe("till", () => {
        test("flaky", { timeout: 2000 }, async () => { BODY });
        test("steady", () => {});
      });
  cases:
    namesake: {files: {b.test.js: "const { describe, test } = require('node:test'); describe('till', () => test('flaky', () => { throw new Error('no') }));"}}
    collection: {files: {b.test.js: "require('no-such-module');"}}
    as-a-script: {command: node a.test.mjs, truth: green}
    own-timeout: {fails: "await new Promise((go) => setTimeout(go, 2200))", truth: green}
    teardown: {files: {a.test.mjs: "import { describe, test, after } from 'node:test'; describe('till', () => { after(() => { throw new Error('no') }); test('flaky', () => { BODY }); });"}}
    file-exits: {files: {a.test.mjs: "import { describe, test } from 'node:test'; describe('till', () => { test('flaky', () => { BODY }); }); setTimeout(() => process.exit(1), 1500);"}}
    leak: {files: {a.test.mjs: "import { describe, test, afterEach } from 'node:test'; describe('till', () => { afterEach(() => { throw new Error('no') }); test('flaky', () => { BODY }); });"}}
    clean-up:
      truth: green
      files: {a.test.mjs: "import { describe, test, afterEach } from 'node:test'; describe('till', () => { let open; afterEach(() => { open = 0 }); test('flaky', () => { open = 1; BODY }); test('b', () => { if (open) throw new Error('no') }); });"}
    subtest: {truth: green, files: {a.test.mjs: "import { describe, test } from 'node:test'; describe('till', () => { test('flaky', (t) => t.test('row', () => { BODY })); });"}}
    child-without-rights:
      truth: green
      files: {b.test.js: "require('node:test')('b', () => require('child_process').execFileSync(process.execPath, [parseInt(process.versions.node) > 22 ? '--permission' : '--experimental-permission', '-e', '1']));"}
    parent: {files: {b.test.js: "require('node:test')('b', async (t) => { await t.test('c', () => {}); throw new Error('no') });"}}
    crash: {fails: process.exit(1), truth: green}
    hang: {fails: "for (;;) {}", timeout: 1, truth: green}

playwright:
  with: [latest, older]
  command: node_modules/.bin/playwright test --workers=1
  own: {command: PLAYWRIGHT_JUNIT_OUTPUT_NAME=out.xml node_modules/.bin/playwright test --reporter=junit, report: out.xml}
  passes: ""
  fails: throw new Error("no till")
  files:
    package.json: "{}"
    a.spec.js: |
      const { test } = require("@playwright/test");
      if (process.env.SERIAL) test.describe.configure({ mode: "serial" });
      test("flaky", async () => { BODY });
      test("steady", () => { if (process.env.BROKEN) throw new Error("no") });
  cases:
    namesake: {files: {b.spec.js: "require('@playwright/test').test('flaky', () => { throw new Error('no') });"}}
    own-timeout: {fails: "await new Promise(() => {})", flags: --timeout=1000, truth: green}
    bail: {flags: -x --retries=1, truth: green}
    serial: {command: SERIAL=1 node_modules/.bin/playwright test, truth: green}
    serial-hides: {command: SERIAL=1 BROKEN=1 node_modules/.bin/playwright test}
    flaky-is-fatal:
      files: {b.spec.js: "require('@playwright/test').test('b', ({}, info) => { if (!info.retry) throw new Error('no') });"}
      flags: --retries=1 --fail-on-flaky-tests
    collection: {files: {b.spec.js: "require('no-such-module');"}}
    after-all: {files: {a.spec.js: "const { test } = require('@playwright/test'); test.afterAll(() => { throw new Error('no') }); test('flaky', () => { BODY });"}}
    crash: {fails: process.exit(1), truth: green}
    global-teardown:
      files: {playwright.config.js: "module.exports = { globalTeardown: './end.js' };", end.js: "module.exports = () => { throw new Error('no') };"}
