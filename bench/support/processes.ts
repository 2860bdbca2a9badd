import assert from "node:assert/strict";
import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { json, text } from "node:stream/consumers";
import { scratchPath } from "./scratch.js";

export interface Usage {
  /** User and system time, of every thread. */
  readonly cpuSeconds: number;
  readonly peakMb: number;
  /** With BENCH_STALLS set: the longest that the event loop has been held since the last report. */
  readonly stallMs?: number;
}

interface Placement {
  /** Keeps the garbage collector and the compiler on the same core as the work, where `taskset` is installed. */
  readonly oneCore?: boolean;
  readonly env?: Record<string, string>;
}

const COMMAND = join(import.meta.dirname, "../../bin/sidereal.js");
const PROBE = new URL("./usage-probe.js", import.meta.url).href;
const ownCores = spawnSync("taskset", ["-cp", `${process.pid}`], { encoding: "utf8" }).stdout;
export const pinnedCore = /(\d+)\s*$/.exec(ownCores ?? "")?.[1];

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

/** `succeeded` gives what the process wrote to stderr. */
export function start(program: string, args: string[], stdio: SpawnOptions["stdio"], { oneCore, env }: Placement) {
  const options = { stdio, env: { ...process.env, ...env } };
  const child =
    oneCore && pinnedCore
      ? spawn("taskset", ["-c", pinnedCore, program, ...args], options)
      : spawn(program, args, options);
  running.add(child.on("exit", () => running.delete(child)));
  const succeeded = Promise.all([once(child, "exit"), text(child.stderr!)]).then(([[code, signal], stderr]) => {
    assert(code === 0, `${args.slice(-12).join(" ")} ended with ${code ?? signal}\n${stderr}`);
    return stderr;
  });
  // Whoever waits for the process hears of its failure.
  succeeded.catch(() => {});
  return { child, succeeded };
}

/** Starts the built command. With BENCH_PROFILE set to a folder, it leaves a CPU profile there. */
export function startCommand(args: string[], stdout: "pipe" | "ignore" | number, placement: Placement = {}) {
  const { BENCH_PROFILE } = process.env;
  const profile = BENCH_PROFILE ? ["--cpu-prof", "--cpu-prof-dir", BENCH_PROFILE] : [];
  const stdio: SpawnOptions["stdio"] = ["ignore", stdout, "pipe", "pipe"];
  const { child, succeeded } = start(
    process.execPath,
    [...profile, "--import", PROBE, COMMAND, ...args],
    stdio,
    placement,
  );
  const reports = createInterface({ input: child.stdio[3] as Readable })[Symbol.asyncIterator]();
  const nextReport = async (): Promise<Usage> => {
    const { value } = await reports.next();
    if (value === undefined) await succeeded;
    return JSON.parse(value);
  };
  return {
    child,
    usageSoFar: () => {
      child.kill("SIGUSR2");
      return nextReport();
    },
    finished: () => succeeded.then(nextReport),
  };
}

/** Runs the built command from start to exit, with its output in a file. */
export async function runCommand(args: string[], placement?: Placement) {
  const output = scratchPath("output");
  const descriptor = openSync(output, "w");
  const startedAt = performance.now();
  const usage = await startCommand(args, descriptor, placement).finished();
  const wallSeconds = (performance.now() - startedAt) / 1000;
  closeSync(descriptor);
  return { ...usage, wallSeconds, output };
}

/** Runs a file of bench/programs on one core, and gives the JSON that it prints. */
export async function runProgram<Result>(name: string, input: object): Promise<Result> {
  const args = [...process.execArgv, join(import.meta.dirname, `../programs/${name}.ts`), JSON.stringify(input)];
  const { child, succeeded } = start(process.execPath, args, ["ignore", "pipe", "pipe"], { oneCore: true });
  const result = json(child.stdout!);
  await Promise.allSettled([result]);
  await succeeded;
  return (await result) as Result;
}
