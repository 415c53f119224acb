import { describe, test } from "vitest";
import step from "../../../step.cjs";

describe("Button", () => {
  test("has a label", () => step("ok-button-label"));
  describe("on click", () => {
    test("fires once (a > b)", () => step("button-click"));
  });
});
test("renders", () => step("button-renders"));
