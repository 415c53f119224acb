const { test } = require("@playwright/test");
const step = require("../../step.cjs");

test.describe("Checkout", () => {
  test("pays", () => step("ok-checkout-pays"));
  test.describe("as a guest", () => {
    test("pays", () => step("checkout-guest"));
    test("pays twice @smoke", () => step("ok-checkout-twice"));
  });
  test("waits for the webhook", ({}, { project }) => step(`${project.name === "webkit" ? "" : "ok-"}checkout-hook`));
});
