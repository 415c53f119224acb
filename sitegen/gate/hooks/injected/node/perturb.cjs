// Loaded by each Node process that `sitegen perturb` starts. Jest and jsdom give each test file a context of its own.
"use strict";
const vm = require("vm");

const { random_seed: seed, clock } = JSON.parse(process.env.SITEGEN_PERTURB || "{}");
const RUNNER = /^node:internal\/test_runner|[\\/]node_modules[\\/](@?jest|@?vitest|mocha)/;
const LIBRARY = /^node:|[\\/]node_modules[\\/]|[\\/]injected[\\/]node[\\/]|\.config\.[cm]?[jt]s/;
const realNow = Date.now;
const moment = clock && new Date(clock).getTime();
let offset;

/** Return whether the project's own code is asking, maybe through a library. The runner keeps the true time. */
function isAskedByProject() {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName());
  const files = new Error().stack;
  Error.prepareStackTrace = prepareStackTrace;
  const nearest = files.find((file) => file && (RUNNER.test(file) || !LIBRARY.test(file)));
  return Boolean(nearest) && !RUNNER.test(nearest);
}

/** The clock shows the moment when the project first reads it, and runs on from there. */
function now() {
  if (!isAskedByProject()) return realNow();
  if (offset !== undefined) return realNow() + offset;
  offset = moment - realNow() + 1;
  return moment;
}

function setClock(context) {
  context.Date.now = now;
  context.Date = new Proxy(context.Date, {
    construct: (real, given, subclass) => Reflect.construct(real, given.length ? given : [now()], subclass),
  });
  context.Date.prototype.constructor = context.Date;
}

// V8 reads this when a context first calls Math.random. It takes 0 for no seed.
if (seed !== undefined) require("v8").setFlagsFromString(`--random-seed=${seed || -1}`);
if (clock) {
  setClock(globalThis);
  const { createContext } = vm;
  vm.createContext = function () {
    const context = createContext.apply(this, arguments);
    setClock(vm.runInContext("globalThis", context));
    return context;
  };
}
