import { setImmediate as turn } from "node:timers/promises";

/** A clock that jumps to the next sleeper's time whenever the process has nothing else to do. For I/O in memory only. */
export function virtualClock(start = 1_800_000_000_000) {
  let now = start;
  let running = false;
  const sleepers = new Set<{ at: number; wake: () => void }>();

  async function run() {
    running = true;
    while (sleepers.size > 0) {
      await turn();
      await turn();
      const [first] = [...sleepers].sort((a, b) => a.at - b.at);
      now = Math.max(now, first?.at ?? now);
      first?.wake();
    }
    running = false;
  }

  const sleep = (ms: number, signal?: AbortSignal) =>
    new Promise<void>((resolve, reject) => {
      signal?.throwIfAborted();
      const wake = () => {
        sleepers.delete(sleeper);
        signal?.removeEventListener("abort", wake);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      const sleeper = { at: now + ms, wake };
      sleepers.add(sleeper);
      signal?.addEventListener("abort", wake);
      if (!running) void run();
    });

  /** Lets time pass until the condition holds, and says how much did. */
  async function until(condition: () => unknown, limitMs = 120_000) {
    const began = now;
    while (!(await condition())) {
      if (now - began > limitMs) throw new Error(`Still not true after ${limitMs} ms: ${String(condition)}`);
      await sleep(100);
    }
    return now - began;
  }

  return { now: () => now, date: () => now, sleep, until };
}
