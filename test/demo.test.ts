import { test } from "vitest";
import { expectWholeDemo } from "./support/demo.js";

test("the demo tells its story, and an outsider gets the daemon's verdicts from the export alone", () =>
  expectWholeDemo("scripted"));
