// Loaded by each Node process that the gated command starts. It does nothing until that turns out to be a test runner.
"use strict";
const fs = require("fs");
const Module = require("module");

const ON_LOAD = [
  [/[\\/]jest-circus[\\/](build[\\/])?runner\.js$/, "./jest.cjs"],
  [/[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/, "./mocha.cjs"],
];

function start() {
  const load = Module.prototype.load;
  Module.prototype.load = function (filename) {
    const result = load.apply(this, arguments);
    const found = ON_LOAD.find(([pattern]) => pattern.test(filename));
    if (found) require(found[1])(this);
    return result;
  };

  const script = fs.existsSync(process.argv[1] || "") ? fs.realpathSync(process.argv[1]) : "";
  const vitest = /^(.*[\\/]vitest)[\\/]vitest\.mjs$/.exec(script);
  const isOfProject = !script.includes("node_modules");
  if (vitest) {
    process.env.SITEGEN_VITEST = vitest[1]; // for its workers
  } else if (process.env.SITEGEN_VITEST && (process.send || !require("worker_threads").isMainThread)) {
    require("./vitest.cjs")(process.env.SITEGEN_VITEST);
  } else if (/[\\/](playwright|@playwright[\\/]test)[\\/]cli\.js$/.test(script)) {
    require("./playwright.cjs").install();
  } else if (process.env.NODE_TEST_CONTEXT || (isOfProject && /test|spec/.test([...process.execArgv, script]))) {
    require("./node.cjs")();
  }
}

if (process.env.SITEGEN_GATE && fs.existsSync(process.env.SITEGEN_GATE)) {
  require("./journal.cjs"); // before a test can replace what it uses
  start();
}
