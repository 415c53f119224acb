import { test } from "vitest";
import step from "../../../step.cjs";

test("renders", () => step("ok-icon-renders"));
