const step = require("../../../step.cjs");

test("renders", () => step("ok-badge-renders"));
