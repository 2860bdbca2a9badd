import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { median, type Row, short, timesAtLeast, whole } from "../support/row.js";
import { everything, usdcTransfers } from "../support/selections.js";

/** One thread and two take turns, and each figure is a median. */
const ROUNDS = 3;

async function scan(args: string[]) {
  const { wallSeconds, cpuSeconds, output } = await runCommand(["scan", ...args]);
  const hash = createHash("sha256");
  await pipeline(createReadStream(output), hash);
  await rm(output);
  return { wallSeconds, cores: cpuSeconds / wallSeconds, digest: hash.digest("hex") };
}

type Scan = Awaited<ReturnType<typeof scan>>;

export async function* measure(): AsyncGenerator<Row> {
  for (const [{ name, flags }, ledgers] of [
    [usdcTransfers, 600 * CYCLE],
    [everything, 100 * CYCLE],
  ] as const) {
    const args = [...(await mainnetStore()).first(ledgers).args, ...flags];
    const ones: Scan[] = [];
    const twos: Scan[] = [];
    while (ones.length < ROUNDS) {
      ones.push(await scan([...args, "--threads", "1"]));
      twos.push(await scan([...args, "--threads", "2"]));
    }
    const digests = new Set([...ones, ...twos].map(({ digest }) => digest));
    assert.equal(digests.size, 1, "Two threads print something other than one does");
    const secondsOf = (scans: Scan[]) => median(scans.map(({ wallSeconds }) => wallSeconds));
    const rateOf = (scans: Scan[]) =>
      `${short(ledgers / secondsOf(scans))} ledgers/s on ${short(median(scans.map(({ cores }) => cores)))} cores`;
    const ratio = secondsOf(ones) / secondsOf(twos);
    yield {
      work: `${name} with --threads 2, the same bytes in the same order (${whole(ledgers)} ledgers)`,
      figure: `${rateOf(twos)}: ${short(ratio)} times one thread`,
      baseline: `one thread, ${rateOf(ones)}`,
      target: timesAtLeast(1.6, ratio),
    };
  }
}
