// Usage: tsx test/simulation/run.ts [ledgers] [seed] [safeguards to take out…]
import { randomInt } from "node:crypto";
import { groupBy } from "../chaos/audit/windows.js";
import { SAFEGUARDS, type Safeguard } from "./safeguards.js";
import { simulate } from "./simulate.js";

const FINDINGS_SHOWN = 10;

const [ledgers = 3_000, seed = randomInt(2 ** 31)] = process.argv.slice(2, 4).map(Number);
const without = process.argv.slice(4) as Safeguard[];
if (!Number.isSafeInteger(ledgers) || ledgers < 1 || !Number.isSafeInteger(seed)) {
  throw new Error("The number of ledgers and the seed must be whole numbers");
}
if (without.some((name) => !SAFEGUARDS.includes(name))) throw new Error(`The safeguards are ${SAFEGUARDS.join(", ")}`);
console.error(`Simulating ${ledgers} ledgers with seed ${seed}`);
const { findings, ...figures } = await simulate({
  seed,
  ledgers,
  without,
  onProgress: (ledger, of) => ledger > 0 && ledger % 250 === 0 && console.error(`ledger ${ledger} of ${of}`),
});
const found: Record<string, number> = {};
for (const [kind, ofKind] of groupBy(findings, ({ kind }) => kind)) {
  found[kind] = ofKind.length;
  for (const { detail } of ofKind.slice(0, FINDINGS_SHOWN)) console.error(`${kind}: ${detail}`);
}
console.log(JSON.stringify({ ...figures, without, found }, null, 2));
process.exitCode = findings.length === 0 ? 0 : 1;
