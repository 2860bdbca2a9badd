// Times the gaps between the turns of a timer in the product's process, from its first connection on.
import { subscribe } from "node:diagnostics_channel";
import { existsSync, openSync, readSync } from "node:fs";

const EVERY_MS = 20;
const SCHEDULER = "/proc/self/schedstat";

const scheduler = existsSync(SCHEDULER) ? openSync(SCHEDULER, "r") : undefined;
const line = Buffer.alloc(128);

/** Leaves out the time for which the main thread was ready to run and other threads had the cores. */
function ownTimeMs() {
  if (scheduler === undefined) return performance.now();
  const [, queuedNs] = line.toString("latin1", 0, readSync(scheduler, line, 0, line.length, 0)).split(" ");
  return performance.now() - Number(queuedNs) / 1e6;
}

let lastTurn;
let longest = 0;

function turn() {
  const now = ownTimeMs();
  longest = Math.max(longest, now - (lastTurn ?? now));
  lastTurn = now;
}

subscribe("net.client.socket", () => {
  if (lastTurn !== undefined) return;
  turn();
  setInterval(turn, EVERY_MS).unref();
});

/** The longest gap since the last time that it was taken. Undefined if nothing has been timed. */
export function takeLongest() {
  if (lastTurn === undefined) return undefined;
  turn();
  const taken = longest;
  longest = 0;
  return taken;
}
