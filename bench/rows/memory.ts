import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { mainnetStore } from "../support/mainnet-store.js";
import { startCommand } from "../support/processes.js";
import { type Row, whole } from "../support/row.js";
import { everything } from "../support/selections.js";

const LIMIT_MB = 300;
const SLOW_BYTES_PER_MS = 20_000;

async function peakOf(ledgers: number, bytesPerMs = Infinity): Promise<number> {
  const { args } = (await mainnetStore()).first(ledgers);
  const { child, finished } = startCommand(["scan", ...args, "--threads", "1"], "pipe");
  const startedAt = performance.now();
  let bytes = 0;
  for await (const chunk of child.stdout!) {
    bytes += chunk.length;
    const ahead = bytes / bytesPerMs - (performance.now() - startedAt);
    if (ahead > 10) await sleep(ahead);
  }
  assert(bytes > ledgers * 100_000, "The scan printed too little to have read every ledger");
  return (await finished()).peakMb;
}

export async function* measure(): AsyncGenerator<Row> {
  (await mainnetStore()).first(10_000);
  // Size does not depend on having the machine to oneself, so the scans share it.
  const [short, long, slow] = await Promise.all([peakOf(1_000), peakOf(10_000), peakOf(1_000, SLOW_BYTES_PER_MS)]);
  yield {
    work: `Peak memory on one thread: ${everything.name.toLowerCase()} into a pipe`,
    figure: `${whole(long)} MB for 10,000 ledgers; ${whole(slow)} MB for 1,000 read at ${SLOW_BYTES_PER_MS / 1000} MB/s`,
    baseline: `${whole(short)} MB for 1,000 ledgers`,
    target: {
      text: `under ${LIMIT_MB} MB, and flat (within 15%)`,
      met: Math.max(short, long, slow) < LIMIT_MB && long < short * 1.15,
    },
  };
}
