// Playwright Test, as one more reporter. A muted test is a skipped one to it.
"use strict";
const path = require("path");
const { Journal, SUITE_SETUP, leftOut, textOf } = require("./journal.cjs");

module.exports = class GateReporter {
  /** Join the command that this process is about to run. */
  static install() {
    process.env.PW_TEST_REPORTER = process.env.PW_TEST_REPORTER || __filename;
    const patterns = leftOut("playwright").map(patternFor);
    if (patterns.length && process.argv[2] === "test" && !process.argv.some((word) => /^(--grep-invert|-G)/.test(word))) {
      process.argv.splice(3, 0, `--grep-invert=/${patterns.join("|")}/`);
    }
  }

  printsToStdio() {
    return false;
  }

  onBegin(config, suite) {
    this.journal = new Journal("playwright");
    this.attempts = new Map(); // of each test
    this.suite = suite;
  }

  onTestEnd(test, result) {
    const attempt = {
      outcome: this.outcomeOf(test, result),
      error: result.errors.map(textOf).join("\n"),
      seconds: Math.max(result.duration, 0) / 1000,
      didNotRun: result.status === "skipped" && test.expectedStatus !== "skipped",
    };
    this.attempts.set(test, [...(this.attempts.get(test) || []), attempt]);
    if (attempt.outcome === "muted") result.status = test.expectedStatus = "skipped";
  }

  outcomeOf(test, result) {
    if (result.status === "skipped" || result.status === "interrupted") return "skipped";
    if (result.status === test.expectedStatus) return "passed";
    // An error in afterAll, or in a worker's fixture, is reported as one of whichever test ran last.
    const [setUp, ...teardowns] = result.steps.filter((step) => step.category === "hook");
    if (teardowns.some((step) => step.error)) return "teardown failed";
    const isOfItsBody = teardowns.length && !setUp.error;
    return isOfItsBody && this.journal.isDisabled(this.idOf(test)) ? "muted" : "failed";
  }

  onError(error) {
    const journal = this.journal || new Journal("playwright");
    const file = error.location ? path.basename(error.location.file) : "";
    if (file) journal.end(journal.test({ suite: file, name: SUITE_SETUP }), "failed", { error: textOf(error) });
  }

  onEnd() {
    if (!this.suite) return undefined;
    const last = (test) => (this.attempts.get(test) || [{ didNotRun: test.expectedStatus !== "skipped" }]).slice(-1)[0];
    const tests = this.suite.allTests();
    // In serial mode a failure stops the tests after it, so it cannot be muted after all.
    const isVoid = tests.some((test) => last(test).didNotRun) && tests.some((test) => last(test).outcome === "muted");
    for (const [test, attempts] of this.attempts) {
      attempts.forEach(({ outcome, error, seconds }, number) => {
        const stands = outcome === "muted" && !isVoid && number === attempts.length - 1;
        const final = outcome === "muted" && !stands ? "failed" : outcome;
        this.journal.end(this.idOf(test), final, { error, seconds, isRetry: number > 0 });
      });
    }
    return isVoid ? { status: "failed" } : undefined;
  }

  idOf(test) {
    const [, project, file, ...titles] = test.titlePath();
    return this.journal.test({ suite: file.split(path.sep).join("/"), name: titles.join(" › "), project });
  }
};

/** Return a pattern for the test's project, file and titles, each of which may have tags after it. */
function patternFor({ project, suite, name }) {
  const parts = [project, suite.split("/").join(path.sep), ...name.split(" › ")].filter(Boolean);
  return `^ *${parts.map((part) => `${part.replace(/[\\^$.|?*+()[\]{}/]/g, "\\$&")}( @\\S+)*`).join(" ")}$`;
}
