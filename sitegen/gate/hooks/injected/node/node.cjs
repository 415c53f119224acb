// node:test. Each test is an async resource, which is how we come by their class. A muted test is a skipped one.
"use strict";
const { createHook } = require("async_hooks");
const { Journal, SUITE_SETUP, fromRoot, textOf, titlesOf } = require("./journal.cjs");

const OF_ITS_BODY = ["testCodeFailure", "testTimeoutFailure"];
const OF_OTHERS = ["subtestsFailed", "cancelledByParent"];

module.exports = function waitForTests() {
  const hook = createHook({
    init(id, type, trigger, resource) {
      if (type !== "Test" || typeof resource.postRun !== "function") return;
      hook.disable();
      wrap(resource.constructor);
    },
  }).enable();
};

function wrap(Test) {
  const { run, fail, postRun } = Test.prototype;
  const muted = new WeakMap(); // each test's error
  const skipped = new WeakMap(); // Node is told only at the end, or it would leave out `afterEach`
  const ended = new WeakSet();
  const hookErrors = []; // Node drops that of a teardown if the test has failed already
  const earlierHookErrors = new WeakMap();
  let journal;

  // Suites, hooks and whole files are of subclasses.
  const isTest = (node) => node.constructor === Test && node.parent;

  function idOf(node) {
    journal = journal || new Journal("node");
    const titles = titlesOf(node, (each) => each.name);
    const name = isTest(node) ? titles.pop() : SUITE_SETUP;
    const file = fromRoot((node.loc && node.loc.file) || process.argv[1]);
    return journal.test({ suite: "test", name, file, within: titles.join(" › ") });
  }

  Test.prototype.run = function () {
    if (isTest(this)) {
      const id = idOf(this);
      journal.start(id);
      earlierHookErrors.set(this, hookErrors.length);
      if (journal.isLeftOut(id)) {
        this.fn = () => {}; // its hooks still run
        skipped.set(this, "left out by sitegen gate");
      }
    }
    return run.apply(this, arguments);
  };

  Test.prototype.fail = function (error) {
    if (this.constructor.name === "TestHook") hookErrors.push(error);
    const isOwn = isTest(this) && !this.error && !this.isTodo && error && OF_ITS_BODY.includes(error.failureType);
    const disabled = isOwn && journal && disabledAround(this);
    if (!disabled) return fail.apply(this, arguments);
    muted.set(disabled, describe(error));
    skipped.set(this, "muted by sitegen gate");
    return this.pass();
  };

  /** Return the test if it is disabled, or else a disabled one that it is a subtest of. */
  function disabledAround(node) {
    if (!isTest(node)) return undefined;
    return journal.isDisabled(idOf(node)) ? node : disabledAround(node.parent);
  }

  Test.prototype.postRun = function () {
    const hookError = muted.has(this) && hookErrors[earlierHookErrors.get(this)];
    if (hookError) fail.call(this, hookError);
    if (skipped.has(this) && !this.error) this.skip(skipped.get(this));
    const hasFailed = this.error && !this.isTodo && !OF_OTHERS.includes(this.error.failureType);
    if (!ended.has(this) && (isTest(this) || (hasFailed && this.constructor.name === "Suite"))) {
      ended.add(this);
      const id = idOf(this);
      if (hasFailed) journal.end(id, hookError ? "teardown failed" : "failed", { error: describe(this.error) });
      else if (muted.has(this)) journal.end(id, "muted", { error: muted.get(this) });
      else journal.end(id, this.skipped || this.filtered || this.isTodo || this.error ? "skipped" : "passed");
    }
    return postRun.apply(this, arguments);
  };
}

function describe(error) {
  return textOf(error.cause === undefined ? error : error.cause);
}
