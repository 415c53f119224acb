const step = require("../../../step.cjs");

describe("Cart", () => {
  test("starts empty", () => step("ok-cart-empty"));
  describe("with a coupon", () => {
    test("updates the total (with tax) [5%]", () => step("cart-total"));
  });
  test.each(["USD", "EUR"])("formats %s prices", (code) => step(code === "EUR" ? "cart-eur" : "ok-cart-usd"));
  test(`says "it's 空" / done`, () => step("cart-quotes"));
});
test("renders", () => step("cart-renders"));
