import { beforeAll, expect, test } from "vitest";
import { referencePages } from "../scripts/docs/pages.js";

let pages: Awaited<ReturnType<typeof referencePages>>;
beforeAll(async () => {
  pages = await referencePages();
});

test("the generated reference is what the source gives. If not, run `npm run docs`", () => {
  for (const { name, stored, fresh } of pages) expect(stored, name).toBe(fresh);
});

test.each([
  ["config.md", "**`leaseMs`** (integer, 500 to 600,000; default 10,000)"],
  ["config.md", "**`rpc[].url`** (URL; required)"],
  ["config.md", "**`onGap`** (`continue` or `halt`; default `continue`)"],
  ["config.md", "**`read.ttl`** (text)"],
  ["config.md", "#### `workers[].trigger.schedule` with `kind: cron`"],
  ["command.md", "**`--as <fate>`** (`settled`, `unsettled`; required)"],
  ["command.md", "Exits with 0 if"],
  ["api.md", "**`POST /v1/monitors`**: Create a monitor. Body: as in the config. Answers 201."],
  ["metrics.md", "**`sidereal_deliveries_total`** (counter by `sink`, `outcome`)"],
])("%s says %s", (name, text) => {
  expect(pages.find((page) => page.name === name).fresh).toContain(text);
});
