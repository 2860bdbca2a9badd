import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { configSections } from "../scripts/docs/config.js";
import { referencePages } from "../scripts/docs/pages.js";
import { TIMEOUT_MS } from "../src/chain/rpc/transport/transport.js";
import { DEFAULT_LOW_BALANCE_STROOPS } from "../src/submit/channels/balances.js";
import { feePolicy } from "../src/submit/fees/fees.js";
import { DEFAULT_VALID_FOR_LEDGERS } from "../src/submit/sending/flight.js";
import { DEFAULT_GRACE_LEDGERS, DEFAULT_LATENCY_BOUND_LEDGERS } from "../src/workers/definition/revision.js";
import { DEFAULT_DAILY_FEE_STROOPS, DEFAULT_PAID_ATTEMPTS } from "../src/workers/firing/retries.js";
import { ROOT } from "./support/snippets.js";

let pages: Awaited<ReturnType<typeof referencePages>>;
beforeAll(async () => {
  pages = await referencePages();
});

test("the generated reference is what the source gives. If not, run `npm run docs`", () => {
  for (const { name, stored, fresh } of pages) expect(stored, name).toBe(fresh);
});

test("every key, flag, route, metric and notice has a description", () => {
  expect(pages.flatMap(({ undescribed }) => undescribed)).toEqual([]);
});

test("the page on the API names the code of every refusal", () => {
  const folder = join(ROOT, "src/app/server");
  const codes = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /(?<!\.test)\.ts$/.test(name))
    .flatMap((name) => readFileSync(join(folder, name), "utf8").match(/(?<=new Refusal\(\s*\d+,\s*")\w+/g) ?? []);
  const { stored } = pages.find(({ name }) => name === "api.md");
  expect(codes).toContain("rate_limited");
  expect(codes.filter((code) => !stored.includes(`\`${code}\``))).toEqual([]);
});

// The schemas only state these defaults, since importing the code that applies them would slow every command's start.
test.each([
  ["rpc[].timeoutMs", TIMEOUT_MS],
  ["feeMultiplier", feePolicy({}).feeMultiplier],
  ["maxFeeStroops", feePolicy({}).maxFeeStroops],
  ["lowBalanceStroops", DEFAULT_LOW_BALANCE_STROOPS],
  ["validForLedgers", DEFAULT_VALID_FOR_LEDGERS],
  ["latencyBoundLedgers", DEFAULT_LATENCY_BOUND_LEDGERS],
  ["graceLedgers", DEFAULT_GRACE_LEDGERS],
  ["limits.paidAttemptsPerWindow", DEFAULT_PAID_ATTEMPTS],
  ["limits.dailyFeeStroops", DEFAULT_DAILY_FEE_STROOPS],
])("the default shown for %s is the one that is applied", (key, applied) => {
  const entry = configSections()
    .flatMap(({ entries }) => entries)
    .find(({ name }) => name === key);
  expect(entry.facts.at(-1).replaceAll(",", "")).toBe(`default ${applied}`);
});

test.each([
  ["config.md", "**`leaseMs`** (integer, 500 to 600,000; default 10,000)"],
  ["config.md", "**`rpc[].url`** (URL; required)"],
  ["config.md", "**`onGap`** (`continue` or `halt`; default `continue`)"],
  ["config.md", "**`read.ttl`** (text)"],
  ["config.md", "#### `workers[].trigger.schedule` with `kind: cron`"],
  ["command.md", "**`--as <fate>`** (`settled`, `dropped`, `unsettled`; required)"],
  ["command.md", "Exits with 0 if"],
  ["api.md", "**`POST /v1/monitors`**: Create a monitor. Body: as in the config. Answers 201."],
  ["notices.md", "**`sink.recovered`** (ends `sink.failing`)"],
  ["notices.md", "**`source.halted`** (critical; always sent)"],
  ["metrics.md", "**`sidereal_deliveries_total`** (counter by `sink`, `outcome`)"],
])("%s says %s", (name, text) => {
  expect(pages.find((page) => page.name === name).fresh).toContain(text);
});
