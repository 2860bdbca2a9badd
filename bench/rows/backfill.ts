import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { ActivityVerdict } from "../../dist/activity/verdict.js";
import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { reference, sdkRate } from "../support/reference.js";
import { inTurns, type Row, short, timesAtLeast, whole } from "../support/row.js";
import { scratchPath } from "../support/scratch.js";

const LEDGERS = 70 * CYCLE;
const MEMORY_LEDGERS = 1_000;
const MEMORY_WINDOW = 100;

/** Every transaction pays one fee, so the fees must add up to the transactions that the SDK finds. Removes the file. */
async function checkVerdicts(path: string): Promise<number> {
  let verdicts = 0;
  let fees = 0;
  for await (const line of createInterface({ input: createReadStream(path) })) {
    const { metrics }: ActivityVerdict = JSON.parse(line);
    fees += metrics.counts.fee;
    verdicts++;
  }
  assert.equal(fees, ((await reference()).transactions * LEDGERS) / CYCLE, "The verdicts miss some transactions");
  await rm(path);
  return verdicts;
}

async function peakOf(ledgers: number): Promise<number> {
  const { args } = (await mainnetStore()).first(ledgers);
  const out = scratchPath("verdicts");
  const { peakMb, output } = await runCommand(["backfill", ...args, "--window", `${MEMORY_WINDOW}`, "--out", out]);
  await Promise.all([rm(out, { recursive: true }), rm(output)]);
  return peakMb;
}

export async function* measure(): AsyncGenerator<Row> {
  const { args } = (await mainnetStore()).first(LEDGERS);
  let verdicts = 0;
  const { sdk, rate } = await inTurns(3, {
    sdk: sdkRate,
    async rate() {
      // A window of one cycle, since a longer one would meet no new addresses and so have too few verdicts to write.
      const { cpuSeconds, output } = await runCommand(["backfill", ...args, "--window", `${CYCLE}`], { oneCore: true });
      verdicts = await checkVerdicts(output);
      return LEDGERS / cpuSeconds;
    },
  });
  yield {
    work: `Activity backfill of every address, one core (${whole(verdicts)} verdicts from ${whole(LEDGERS)} ledgers)`,
    figure: `${short(rate)} ledgers/s: ${short(rate / sdk)} times the SDK`,
    baseline: `SDK ${short(sdk)} ledgers/s`,
    target: timesAtLeast(8, rate / sdk),
  };

  const [once, tenfold] = [await peakOf(MEMORY_LEDGERS), await peakOf(10 * MEMORY_LEDGERS)];
  yield {
    work: `Peak memory of a backfill of every address into a folder, windows of ${MEMORY_WINDOW}`,
    figure: `${whole(tenfold)} MB for ${whole(10 * MEMORY_LEDGERS)} ledgers`,
    baseline: `${whole(once)} MB for ${whole(MEMORY_LEDGERS)} ledgers`,
    target: { text: "under 25% more", met: tenfold < once * 1.25 },
  };
}
