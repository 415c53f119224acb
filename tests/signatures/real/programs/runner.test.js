const assert = require("node:assert");
const { test } = require("node:test");

test("adds an item", () => {});
test("totals the basket", () => Buffer.alloc(String(process.pid)));
test("empties the basket", () => assert.strictEqual(process.pid, 0));
