// Usage: tsx test/simulation/run.ts [windows] [seed]
import { randomInt } from "node:crypto";
import { simulate } from "./simulate.js";

const [windows = 10_000, seed = randomInt(2 ** 31)] = process.argv.slice(2).map(Number);
if (!Number.isSafeInteger(windows) || windows < 1 || !Number.isSafeInteger(seed)) {
  throw new Error("The number of windows and the seed must be whole numbers");
}
console.error(`Simulating ${windows} windows with seed ${seed}`);
const result = await simulate({
  seed,
  windows,
  onProgress: (ledger, of) => ledger % 250 === 0 && console.error(`ledger ${ledger} of ${of}`),
});
console.log(JSON.stringify(result, null, 2));
process.exitCode = result.repeated.length + result.unfired.length === 0 ? 0 : 1;
