import { test } from "vitest";
import { expectShownOutput } from "../support/snippet-output.js";
import { snippets } from "../support/snippets.js";

// The manual marks a program that needs Rust as `js`, which keeps it out of `npm test`.
test.each(snippets("js"))("the program at $place prints the output that it shows", ({ code }) =>
  expectShownOutput(code),
);
