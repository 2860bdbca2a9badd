import { readFile, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { InputError, messageOf } from "../../base/errors.js";
import type { Worker } from "../../workers/definition/worker-schema.js";
import { withTrialInText } from "./builder-terms.js";
import type { Config } from "./config-schema.js";
import { ConfigDocument } from "./document.js";
import { isModule, loadModule } from "./load-module.js";
import { resolveConfig } from "./resolve-config.js";

export const MAX_CONFIG_BYTES = 16 * 1024 * 1024;
const SECTIONS = [
  "store",
  "server",
  "networks",
  "specs",
  "sinks",
  "lists",
  "monitors",
  "workers",
  "backstops",
  "logs",
] as const;

interface LoadOptions {
  env?: NodeJS.ProcessEnv;
  /** Read just these sections, so that the variables of the others need not be set. */
  only?: readonly (typeof SECTIONS)[number][];
  extraSinkTypes?: readonly string[];
}

export async function readText(path: string, noun: "config" | "manifest"): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_CONFIG_BYTES) throw new Error("it is larger than 16 MiB");
    return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === "ENOENT") {
      const hint = noun === "config" ? "Write one with `sidereal init`, or name another with --config." : undefined;
      throw new InputError("invalid_config", `There is no ${noun} at ${path}`, { hint });
    }
    const hint = code === "ERR_ENCODING_INVALID_ENCODED_DATA" ? "Save it as UTF-8." : undefined;
    throw new InputError("invalid_config", `Cannot read ${path}: ${messageOf(cause)}`, { hint, cause });
  }
}

let lastRun: { key: string; exported: Record<string, unknown> } | undefined;

/**
 * Reads a YAML or JSON config, or runs one that is a TypeScript or JavaScript module.
 * Paths in it are relative to the file. A mistake throws an InputError with its line.
 *
 * @example
 * const engine = await run(await loadConfig("sidereal.yaml"));
 */
export async function loadConfig(path: string, options: LoadOptions = {}): Promise<Config> {
  const { env = process.env, only = SECTIONS, extraSinkTypes } = options;
  const text = await readText(path, "config");
  const unwanted: readonly string[] = SECTIONS.filter((section) => !only.includes(section));
  const resolving = { directory: dirname(resolve(path)), extraSinkTypes, checkSinks: only.includes("sinks") };
  if (isModule(path)) {
    // A command reads its config a part at a time, and the code is not run again for each.
    const key = `${resolve(path)}\n${text}`;
    if (!options.only || lastRun?.key !== key) lastRun = { key, exported: await loadModule(path) };
    const sections = Object.entries(lastRun.exported).filter(([name]) => !unwanted.includes(name));
    const config = await resolveConfig(Object.fromEntries(sections), { ...resolving, locate: () => path });
    const workers = config.workers.map((worker: Worker) =>
      worker.buildArgs ? { ...worker, buildArgs: withTrialInText(worker.buildArgs) } : worker,
    );
    return { ...config, workers };
  }
  const document = new ConfigDocument(path, text);
  document.drop(unwanted);
  return resolveConfig(document.read(env), { ...resolving, locate: document.locate });
}
