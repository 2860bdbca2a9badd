import assert from "node:assert/strict";
import type { DownloadCount } from "./download-count.js";
import type { Usage } from "./processes.js";
import { type Row, short, whole } from "./row.js";

const LONGEST_STALL_MS = 250;

/** A page of transactions cannot be told to end with a ledger, so the bytes that come twice are shown too. */
export function downloadRow(work: string, downloads: DownloadCount): Row {
  const { bytes, repeatedBytes } = downloads;
  const [once, twice] = [downloads.ledgersServed(1), downloads.ledgersServed(2)];
  assert(once > 0, "No ledger was downloaded");
  const repeats = `${short((100 * repeatedBytes) / bytes)}% of the bytes were repeats`;
  return {
    work,
    figure: `${whole(once)} ledgers in ${whole(bytes / 1e6)} MB, ${twice} of them twice; ${repeats}`,
    target: { text: "no ledger twice", met: twice === 0 },
  };
}

/** Takes the daemon's report at the end of each phase. */
export function stallRow(work: string, phases: Record<string, Usage>): Row {
  const stalls = Object.entries(phases).map(([phase, { stallMs }]) => {
    assert(stallMs !== undefined, `No stalls were timed in the phase "${phase}"`);
    return { phase, stallMs };
  });
  return {
    work: `Longest stall: ${work}`,
    figure: stalls.map(({ phase, stallMs }) => `${phase} ${whole(stallMs)} ms`).join(", "),
    target: { text: `${LONGEST_STALL_MS} ms`, met: stalls.every(({ stallMs }) => stallMs <= LONGEST_STALL_MS) },
  };
}
