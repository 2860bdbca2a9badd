import { spawn } from "node:child_process";
import { resolve } from "node:path";
import { onTestFinished, vi } from "vitest";
import { main } from "../../src/app/cli/main.js";

export const SIDEREAL = resolve(import.meta.dirname, "../../bin/sidereal.js");

interface Options {
  cwd?: string;
  env?: Record<string, string>;
}

/** Starts the built command. It is killed after the test if it is still running. */
export function startCli(args: string[], { cwd, env }: Options = {}) {
  const child = spawn(process.execPath, [SIDEREAL, ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  const listeners = new Set<() => void>();
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
      for (const listener of listeners) listener();
    });
  }
  const exited = new Promise<{ code: number | null; stdout: string; stderr: string }>((done) =>
    child.on("close", (code) => done({ code, ...output })),
  );
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });

  /** Resolves once the pattern shows on either stream. */
  const waitFor = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((found, failed) => {
      const look = () => {
        const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
        if (!match) return;
        listeners.delete(look);
        found(match);
      };
      listeners.add(look);
      look();
      void exited.then(() => failed(new Error(`Exited without printing ${pattern}:\n${output.stderr}`)));
    });
  return { child, output, exited, waitFor };
}

/** Runs the built command to its end. */
export function runCli(args: string[], options?: Options) {
  return startCli(args, options).exited;
}

/** Runs a command that ends by itself in this process, which spares the second that loading it takes. One at a time. */
export async function runHere(args: string[]) {
  const output = { stdout: "", stderr: "" };
  const listeners = process.stdout.listeners("error");
  const spies = (["stdout", "stderr"] as const).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => {
      output[name] += String(text);
      return true;
    }),
  );
  try {
    await main(["node", "sidereal", ...args]);
    return { code: process.exitCode ?? 0, ...output };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
    for (const listener of process.stdout.listeners("error"))
      if (!listeners.includes(listener)) process.stdout.off("error", listener);
  }
}
