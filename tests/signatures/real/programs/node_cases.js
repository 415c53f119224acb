// Usage: node node_cases.js CASE
const assert = require("node:assert");
const fs = require("node:fs");
const net = require("node:net");
const os = require("node:os");

const missing = () => fs.readFileSync(`${os.tmpdir()}/basket-${process.pid}.json`);
const cases = {
  missing_file: missing,
  diff: () => assert.deepStrictEqual({ pid: process.pid }, { pid: 0 }),
  falsy: () => assert.ok(process.pid === 0),
  cause() {
    try {
      missing();
    } catch (cause) {
      throw new Error("could not load the basket", { cause });
    }
  },
  code: () => Buffer.alloc(String(process.pid)),
  port() {
    const first = net.createServer().listen(0, "127.0.0.1", () => {
      net.createServer().listen(first.address().port, "127.0.0.1");
    });
  },
  rejection: () => fs.promises.readFile(`${os.tmpdir()}/basket-${process.pid}.json`),
  fatal_check: () => process.binding("fs").internalModuleStat(),
  heap() {
    for (const hoard = []; ; ) hoard.push(new Array(1e5).fill(1));
  },
};
cases[process.argv[2]]();
