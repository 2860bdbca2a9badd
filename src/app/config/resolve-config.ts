import { resolve } from "node:path";
import type { ZodType } from "zod";
import { InputError } from "../../base/errors.js";
import { readSpecFile } from "../../decode/specs/spec-file.js";
import { locationMistake } from "../../store/database/location.js";
import { refuseSecrets } from "../../submit/signers/secret-scan.js";
import { signerIn } from "../../submit/signers/signer-schema.js";
import { listOf, readListFile } from "../../watch/lists/read-list.js";
import { hasChosenCatchUp } from "../../workers/definition/worker-schema.js";
import { type Config, configSchema } from "./config-schema.js";
import { configError, type Mistake, type Path } from "./document.js";
import { parseWith } from "./mistakes.js";
import { monitorMistakes, unmatchableMonitors } from "./monitor-mistakes.js";
import { logMistakes, referenceMistakes } from "./references.js";
import { templateMistakes } from "./template-mistakes.js";

interface ResolveOptions {
  /** What relative paths start from. */
  directory: string;
  locate?: (path: Path) => string;
  extraSinkTypes?: readonly string[];
  /** False when the sinks were left out on purpose. */
  checkSinks?: boolean;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A copy with `change` applied to what lies at a path. `*` stands for every member. */
async function edit(
  value: unknown,
  [step, ...rest]: Path,
  change: (value: unknown, path: Path) => Promise<unknown>,
  path: Path = [],
): Promise<unknown> {
  if (step === undefined) return change(value, path);
  const next = (member: unknown, key: PropertyKey) =>
    step === "*" || step === key ? edit(member, rest, change, [...path, key]) : Promise.resolve(member);
  if (Array.isArray(value)) return Promise.all(value.map(next));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    await Promise.all(Object.entries(value).map(async ([key, member]) => [key, await next(member, key)])),
  );
}

const SPEC_PLACES = ["specs.*", "monitors.*.spec", "workers.*.spec", "workers.*.trigger.spec"];

async function withSpecFiles(input: unknown, directory: string, mistakes: Mistake[]): Promise<unknown> {
  let config = input;
  for (const place of SPEC_PLACES) {
    config = await edit(config, place.split("."), async (spec, path) => {
      if (typeof spec !== "string" || !/\.(wasm|json|xdr)$/i.test(spec)) return spec;
      return readSpecFile(resolve(directory, spec)).catch((error) => {
        if (!(error instanceof InputError)) throw error;
        mistakes.push({ path, message: error.message });
      });
    });
  }
  return config;
}

/** A list that is neither addresses nor a file is left for the schema to refuse. */
function withLists(input: unknown, directory: string, mistakes: Mistake[]): Promise<unknown> {
  const read = async (list: unknown) => {
    if (Array.isArray(list)) return listOf(list.map(String), "");
    const isFile = isRecord(list) && Object.keys(list).length === 1;
    return isFile && typeof list.file === "string" ? readListFile(resolve(directory, list.file)) : list;
  };
  return edit(input, ["lists", "*"], (list, path) =>
    read(list).catch((error) => {
      if (!(error instanceof InputError)) throw error;
      mistakes.push({ path, message: [error.message, error.hint].filter(Boolean).join(". ") });
    }),
  );
}

function fromText(value: unknown, expected: "number" | "boolean"): unknown {
  if (typeof value !== "string") return value;
  const text = value.trim().toLowerCase();
  if (expected === "number" && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  return expected === "boolean" && ["true", "false"].includes(text) ? text === "true" : value;
}

/** A variable gives text. Where the schema wants a number or a boolean, and only there, the text is read as one. */
async function parseSettings<Schema extends ZodType>(schema: Schema, input: unknown) {
  for (let data = input; ; ) {
    const parsed = parseWith(schema, data);
    let changed = false;
    for (const { path, expected } of parsed.ok ? [] : parsed.mistakes) {
      if (expected !== "number" && expected !== "boolean") continue;
      data = await edit(data, path, async (value) => {
        const read = fromText(value, expected);
        changed ||= !Object.is(read, value);
        return read;
      });
    }
    if (!changed) return parsed;
  }
}

function withPaths(config: Config, directory: string): Config {
  const local = (path: string) => (/^\w+:\/\/|^:memory:$/.test(path) ? path : resolve(directory, path));
  for (const network of Object.values(config.networks)) network.archive &&= local(network.archive);
  for (const network of Object.values(config.networks)) network.signer &&= signerIn(directory, network.signer);
  for (const sink of Object.values(config.sinks)) if (sink.type === "file") sink.path = resolve(directory, sink.path);
  return { ...config, store: local(config.store) };
}

/** Checks everything that can be checked without a network, and reads the files of specs and lists. */
export async function resolveConfig(input: unknown, options: ResolveOptions): Promise<Config> {
  const { directory, locate, checkSinks } = options;
  const refuse = (mistakes: readonly Mistake[]) => {
    if (mistakes.length > 0) throw configError(mistakes, locate);
  };
  // First, because the later checks quote names.
  refuseSecrets(input, "The config");
  // A section whose entries are all commented out reads as null.
  let data = await edit(input, ["*"], async (section) => section ?? undefined);
  const addedSinks = isRecord(data) ? Object.keys(Object(Object(data.components).sinks)) : [];
  const extraSinkTypes = [...new Set([...(options.extraSinkTypes ?? []), ...addedSinks])];

  const programmed = new Map<PropertyKey | undefined, object>();
  data = await edit(data, ["workers", "*"], async (worker, path) => {
    if (!isRecord(worker) || typeof worker.buildArgs !== "function") return worker;
    const { buildArgs, ...fields } = worker;
    if (fields.args !== undefined) refuse([{ path, message: "give args or buildArgs, not both" }]);
    // The schema wants a catchUp beside an event trigger. It is taken out again, for the daemon to see that none was chosen.
    programmed.set(path[1], hasChosenCatchUp(worker) ? { buildArgs } : { buildArgs, catchUp: undefined });
    return { ...fields, catchUp: fields.catchUp ?? "fire-once" };
  });

  const unreadable: Mistake[] = [];
  data = await withSpecFiles(data, directory, unreadable);
  data = await withLists(data, directory, unreadable);
  refuse(unreadable);

  const parsed = await parseSettings(configSchema(extraSinkTypes), data);
  if (!parsed.ok) throw configError(parsed.mistakes, locate);
  // Before it is joined to the folder, after which anything looks like a path.
  const badStore = locationMistake(parsed.value.store);
  if (badStore) refuse([{ path: ["store"], message: badStore }]);
  const workers = parsed.value.workers.map((worker, index) => Object.assign(worker, programmed.get(index)));
  const config = withPaths({ ...parsed.value, workers }, directory);
  refuse([...referenceMistakes(config, { checkSinks }), ...logMistakes(config)]);
  refuse(await monitorMistakes(config));
  refuse(await unmatchableMonitors(config));
  refuse(await templateMistakes(config));
  return config;
}
