import { setImmediate as nextTurn } from "node:timers/promises";

const LONGEST_RUN_MS = 25;

/** When the first caller in this turn of the event loop came, and the next turn. */
let run: { since: number; ended: Promise<void> } | undefined;

function currentRun() {
  run ??= { since: performance.now(), ended: nextTurn().then(() => void (run = undefined)) };
  return run;
}

async function pause(ended: Promise<void>): Promise<void> {
  await ended;
  // After an I/O callback, the first immediate comes before any timer or socket has had its turn.
  await nextTurn();
  currentRun();
}

/**
 * Await this in a loop that may never wait for I/O, as one over SQLite or a cache does not. Once such loops have kept
 * the event loop for a while between them, it lets timers and sockets have a turn.
 */
export function breathe(): Promise<void> | undefined {
  const { since, ended } = currentRun();
  return performance.now() - since > LONGEST_RUN_MS ? pause(ended) : undefined;
}
