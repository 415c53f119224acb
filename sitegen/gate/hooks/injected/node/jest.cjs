// Jest 27 and later. jest-circus tells a file's environment of each event, and we listen in.
"use strict";
const { Journal, SUITE_SETUP, fromRoot, stepAside, textOf, titlesOf } = require("./journal.cjs");

const NO_LIMIT = 2 ** 31 - 1;

module.exports = function wrap(circus) {
  const usual = circus.exports.default || circus.exports;
  circus.exports = async function runFile(globalConfig, config, environment, runtime, file, ...rest) {
    const journal = new Journal("jest");
    const setUp = journal.test({ name: SUITE_SETUP, file: fromRoot(file) });
    const listen = listener(journal, fromRoot(file));
    const theirs = environment.handleTestEvent;
    stepAside(environment.global.process.env); // the file's own copy
    if (globalConfig.randomize) journal.noteSeed(globalConfig.seed);
    environment.handleTestEvent = function (event, state) {
      listen(event);
      return theirs && theirs.call(this, event, state);
    };
    try {
      const result = await usual(globalConfig, config, environment, runtime, file, ...rest);
      if (result.testExecError) journal.end(setUp, "failed", { error: textOf(result.testExecError) });
      return result;
    } catch (error) {
      journal.end(setUp, "failed", { error: textOf(error) });
      throw error;
    }
  };
};

function listener(journal, file) {
  const byItself = new Set(); // the running tests that can have no errors but those of their own bodies
  const notTornDown = new WeakSet();

  function idOf(test) {
    const titles = titlesOf(test, (each) => each.name);
    const name = titles.join(" ");
    return journal.test({ suite: name, name, file, within: titles.length > 1 ? titles[0] : "" });
  }

  function finish(test) {
    const id = idOf(test);
    const error = test.errors.map(describe).join("\n");
    // Jest counts a failed snapshot against the run, whatever becomes of the test.
    const canBeMuted = byItself.delete(test) && !/\bSnapshot name: /.test(error);
    let outcome = journal.isLeftOut(id) ? "skipped" : "passed";
    if (test.errors.length) outcome = canBeMuted && journal.isDisabled(id) ? "muted" : "failed";
    if (notTornDown.has(test)) outcome = "teardown failed";
    if (outcome === "muted" || outcome === "skipped") Object.assign(test, { errors: [], status: "skip" });
    journal.end(id, outcome, { error, isRetry: test.invocations > 1 });
  }

  return ({ name, test, hook }) => {
    if (name === "test_start") {
      journal.start(idOf(test));
      const standIn = { fn: () => journal.standIn(idOf(test)), failing: false, timeout: NO_LIMIT };
      if (journal.isLeftOut(idOf(test))) Object.assign(test, standIn); // its hooks still run
    } else if (name === "test_fn_start" && !test.errors.length) {
      byItself.add(test);
    } else if (name === "hook_failure") {
      byItself.delete(test);
      if (test && hook.type === "afterEach") notTornDown.add(test);
    } else if (name === "error") {
      byItself.clear(); // it was uncaught, and may be from another test's timer
    } else if (name === "test_skip" || name === "test_todo") {
      journal.end(idOf(test), "skipped");
    } else if (name === "test_done") {
      finish(test);
    }
  };
}

/** Return an error as Jest words it. It comes in a pair with one that shows where the test is. */
function describe(entry) {
  const [error, place] = Array.isArray(entry) ? entry : [entry];
  if (!place || (error && error.stack)) return textOf(error);
  const message = error && error.message ? error.message : `thrown: ${JSON.stringify(textOf(error)).replace(/\\n/g, "\n")}`;
  return `Error: ${message}\n${textOf(place).replace(/^.*\n/, "")}`;
}
