// Preloaded into the product's process, to report what it has used on descriptor 3: on SIGUSR2, and at its exit.
import { existsSync, readFileSync, writeSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

const STATUS = "/proc/self/status";
// Its timer costs a little, which would show in the rows that measure an idle process.
const stalls = isMainThread && process.env.BENCH_STALLS ? await import("./stall-probe.js") : undefined;

function report() {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  // On Linux, maxRSS starts at the size of the parent process.
  const peakKib = existsSync(STATUS) ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(STATUS, "utf8"))[1]) : maxRSS;
  const usage = { cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMb: (peakKib * 1024) / 1e6 };
  writeSync(3, `${JSON.stringify({ ...usage, stallMs: stalls?.takeLongest() })}\n`);
}

if (isMainThread) process.on("SIGUSR2", report).on("exit", report);
