// Vitest, in each of its workers. We extend its default runner.
"use strict";
const Module = require("module");
const { pathToFileURL } = require("url");
const { Journal, fromRoot, textOf, titlesOf } = require("./journal.cjs");

module.exports = function inWorker(vitest) {
  const load = (file) => import(pathToFileURL(`${vitest}/dist/${file}`));
  const [major, minor] = require(`${vitest}/package.json`).version.split(".").map(Number);

  async function extendRunner() {
    if (major > 4 || (major === 4 && minor > 0)) {
      const { TestRunner } = await load("index.js");
      extend(TestRunner, TestRunner.getTestFn);
    } else {
      const [{ VitestTestRunner }, { getFn }] = await Promise.all([load("runners.js"), load("suite.js")]);
      extend(VitestTestRunner, getFn);
    }
  }
  const extendIfKnown = () => extendRunner().catch(() => {});

  if (major >= 4) {
    const runMain = Module.runMain; // the worker's own code, which waits for us
    Module.runMain = (...args) => extendIfKnown().then(() => runMain(...args));
    return;
  }
  // These releases cannot be imported until the worker has its state. It then loads the same module, and a test file.
  const waiting = setInterval(() => {
    if (!globalThis.__vitest_worker__) return;
    clearInterval(waiting);
    extendIfKnown();
  }, 1).unref();
};

function extend({ prototype }, bodyOf) {
  if (typeof bodyOf !== "function") return;
  const muted = new WeakMap(); // each test's error
  const ended = new WeakSet();
  const journals = new WeakMap(); // one for each file

  function journalOf({ file }) {
    if (!journals.has(file)) journals.set(file, new Journal("vitest"));
    return journals.get(file);
  }

  function idOf(task) {
    const suite = fromRoot(task.file.filepath);
    const titles = titlesOf(task, (each) => each.name, (each) => each !== task.file && (each.suite || task.file));
    return journalOf(task).test({ suite, name: titles.join(" > ") || suite });
  }

  function also(method, extra) {
    const usual = prototype[method];
    prototype[method] = function (...args) {
      extra.apply(this, args);
      return usual && usual.apply(this, args);
    };
  }

  function end(task) {
    const [journal, id] = [journalOf(task), idOf(task)];
    const { state, errors = [] } = task.result || {};
    ended.add(task);
    if (state === "pass" && (muted.has(task) || journal.isLeftOut(id))) {
      task.mode = task.result.state = "skip";
      return journal.end(id, muted.has(task) ? "muted" : "skipped", { error: muted.get(task) });
    }
    if (state === "fail") return journal.end(id, "failed", { error: errors.map(textOf).join("\n") });
    if (state !== "pass") return journal.end(id, "skipped");
    errors.forEach((error, attempt) => journal.end(id, "failed", { error: textOf(error), isRetry: attempt > 0 }));
    return journal.end(id, "passed", { isRetry: errors.length > 0 });
  }

  /** Record what has no event of its own: skipped tests, and suites and files that failed by themselves. */
  function endTheRest(task) {
    const hasOwnError = task.result && task.result.state === "fail" && (task.result.errors || []).length;
    if (task.tasks ? hasOwnError : !ended.has(task)) end(task);
    (task.tasks || []).forEach(endTheRest);
  }

  prototype.runTask = async function (test) {
    const [journal, id] = [journalOf(test), idOf(test)];
    if (journal.isLeftOut(id)) return; // its hooks still run
    try {
      await bodyOf(test)();
    } catch (error) {
      const isSkip = error && error.code === "VITEST_PENDING";
      if (isSkip || test.fails || !journal.isDisabled(id)) throw error;
      muted.set(test, textOf(error));
    }
  };

  also("onBeforeTryTask", (test) => journalOf(test).start(idOf(test)));
  also("onAfterRunTask", end);
  also("onAfterRunFiles", function (files) {
    const { sequence } = this.config;
    for (const file of files) {
      if (sequence.shuffle) journalOf(file).noteSeed(sequence.seed);
      endTheRest(file);
    }
  });
}
