const { describe, test } = require("node:test");
const step = require("../../../step.cjs");

describe("tokenizer", () => {
  test("copes with a blank line", () => step("cli-tokenizer"));
});
describe("formatter", () => {
  test("copes with a blank line", () => step("ok-cli-formatter"));
  describe("tables", () => {
    test("pads #1 (wide)", () => step("cli-pads"));
  });
});
test("starts", () => step("cli-starts"));
