// The hook's end of the gate's journal, which sitegen/gate/journal.py describes.
"use strict";
const { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");
const { inspect } = require("util");

const FOLDER = process.env.SITEGEN_GATE;
const ROOT = process.cwd();
const { hrtime, pid } = process;
const realTimeout = setTimeout;
const now = hrtime.bigint;

const unique = () => `${String(now()).padStart(20, "0")}-${pid}`;

/** Take the gate out of an environment, so that a program which a test starts is left alone. */
function stepAside(environment) {
  delete environment.SITEGEN_GATE;
  const others = (environment.NODE_OPTIONS || "").replace(/--require "[^"]*\/injected\/node\/preload\.cjs" ?/g, "");
  if (others) environment.NODE_OPTIONS = others;
  else delete environment.NODE_OPTIONS;
}

/** One batch of tests. */
class Journal {
  constructor(runner) {
    stepAside(process.env);
    this.runner = runner;
    this.file = `${FOLDER}/journal/${unique()}.jsonl`;
    this.leftOut = leftOut(runner);
    this.starts = new Map();
    this.unwritten = "";
    this.write({ pid });
  }

  /** Return a test's id, from what its runner's JUnit report would say. */
  test(fields) {
    return { runner: this.runner, root: ROOT, suite: "", ...fields };
  }

  noteSeed(seed) {
    this.write({ seeds: { [this.runner]: String(seed) } });
  }

  start(test) {
    this.starts.set(JSON.stringify(test), now());
    this.write({ case: { test, outcome: "started" } });
  }

  end(test, outcome, { error = "", isRetry = false, seconds } = {}) {
    const start = this.starts.get(JSON.stringify(test));
    if (seconds === undefined) seconds = start ? Number(now() - start) / 1e9 : 0;
    this.write({ case: { test, outcome, seconds, error }, is_retry: isRetry });
  }

  isLeftOut(test) {
    return this.leftOut.find((other) => Object.keys(test).every((field) => test[field] === other[field]));
  }

  /** Take as long as a test that is left out did. If its error came from another test's timer, that comes again. */
  standIn(test) {
    return new Promise((done) => realTimeout(done, this.isLeftOut(test).seconds * 1000 + 100));
  }

  // A test may have mocked the file system. That must not fail it, so nothing here throws.

  isDisabled(test) {
    const name = unique();
    const answer = `${FOLDER}/answers/${name}.json`;
    try {
      writeFileSync(`${FOLDER}/asks/${name}`, JSON.stringify([test]));
      renameSync(`${FOLDER}/asks/${name}`, `${FOLDER}/asks/${name}.json`);
      while (existsSync(FOLDER) && !existsSync(answer)) {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5); // sleeps for 5 ms
      }
      return JSON.parse(readFileSync(answer, "utf8"))[0];
    } catch (error) {
      return false;
    }
  }

  write(line) {
    this.unwritten += `${JSON.stringify(line)}\n`;
    try {
      appendFileSync(this.file, this.unwritten);
      this.unwritten = "";
    } catch (error) {
      if (!this.waits) process.once("exit", () => this.write({}));
      this.waits = true;
    }
  }
}

function leftOut(runner) {
  const tests = JSON.parse(readFileSync(`${FOLDER}/left-out.json`, "utf8"));
  return tests.filter((test) => test.runner === runner && test.root === ROOT);
}

function fromRoot(file) {
  const plain = file.startsWith("file:") ? fileURLToPath(file) : file;
  return path.relative(ROOT, plain).split(path.sep).join("/");
}

/** Return whatever was thrown as text, with its stack. */
function textOf(error) {
  if (typeof error === "string") return error;
  if (!error || typeof error.stack !== "string") return error && error.message ? String(error.message) : inspect(error);
  const text = error.stack.includes(error.message || "") ? error.stack : `${error.message}\n${error.stack}`;
  return text.split("\n").filter((line) => !line.includes(__dirname)).join("\n");
}

/** Return the titles of a test or suite and of those around it, without the root's. */
function titlesOf(node, title, parent = (each) => each.parent) {
  return parent(node) ? [...titlesOf(parent(node), title, parent), title(node)] : [];
}

module.exports = { Journal, SUITE_SETUP: "(suite setup)", fromRoot, leftOut, stepAside, textOf, titlesOf };
