// Mocha. A muted test is a pending one to it.
"use strict";
const { Journal, SUITE_SETUP, fromRoot, textOf } = require("./journal.cjs");

module.exports = function wrap(mocha) {
  const { prototype } = mocha.exports.Runner;
  const usual = prototype.run;
  let isRunning = false; // a test may run Mocha itself
  prototype.run = function () {
    if (!isRunning) {
      isRunning = true;
      this.once("end", () => (isRunning = false));
      watch(this, new Journal("mocha"));
    }
    return usual.apply(this, arguments);
  };
};

function watch(runner, journal) {
  const muted = new Map(); // each test's error

  function idOf(test) {
    const name = test.type === "hook" ? SUITE_SETUP : test.fullTitle();
    return journal.test({ suite: name, name, file: test.file ? fromRoot(test.file) : "" });
  }

  function end(test, outcome, error = "") {
    journal.end(idOf(test), outcome, { error, isRetry: test.currentRetry() > 0 });
  }

  function skipped(test) {
    end(test, muted.has(test) ? "muted" : "skipped", muted.get(test));
  }

  const runTest = runner.runTest;
  runner.runTest = function (done) {
    const { test } = this;
    if (!test) return runTest.call(this, done);
    const skip = () => {
      test.pending = !runner.forbidPending;
      done();
    };
    if (journal.isLeftOut(idOf(test))) {
      test.timeout(0).fn = () => journal.standIn(idOf(test)); // its hooks still run
      test.async = false;
      return runTest.call(this, (error) => (error ? done(error) : skip()));
    }
    journal.start(idOf(test));
    return runTest.call(this, (error) => {
      // An uncaught error may be from another test's timer.
      if (!error || error.uncaught || test.pending || !journal.isDisabled(idOf(test))) return done(error);
      muted.set(test, textOf(error));
      return skip();
    });
  };

  runner.on("pass", (test) => (muted.has(test) || journal.isLeftOut(idOf(test)) ? skipped(test) : end(test, "passed")));
  runner.on("pending", skipped);
  runner.on("retry", (test, error) => end(test, "failed", textOf(error)));
  runner.on("fail", (test, error) => end(test, "failed", textOf(error)));
}
