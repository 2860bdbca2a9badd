import { execFile, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import type * as Library from "../../../src/index.js";
import type * as SandboxModule from "../../../src/sandbox/index.js";

/** The library, the sandbox and the command of a built checkout, found as a user's program finds them. */
export async function openRelease(checkout: string) {
  const { version, exports, bin } = JSON.parse(readFileSync(resolve(checkout, "package.json"), "utf8"));
  const load = (entry: string) => import(pathToFileURL(resolve(checkout, exports[entry].default)).href);
  const command = resolve(checkout, bin.sidereal);
  return {
    /** Such as 0.1. */
    name: String(version).replace(/\.0$/, ""),
    library: (await load(".")) as typeof Library,
    sandboxModule: (await load("./sandbox")) as typeof SandboxModule,
    /** Gives what the command printed, and throws if it failed. */
    async run(args: string[], env: Record<string, string> = {}) {
      const options = { env: { ...process.env, ...env } };
      return (await promisify(execFile)(process.execPath, [command, ...args], options)).stdout;
    },
    start: (args: string[]) => spawn(process.execPath, [command, ...args], { stdio: "ignore" }),
  };
}

export type Release = Awaited<ReturnType<typeof openRelease>>;
