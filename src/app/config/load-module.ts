import { randomUUID } from "node:crypto";
import { register } from "node:module";
import { basename } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { InputError, messageOf } from "../../base/errors.js";
import { LATE, withinLimit } from "../../notify/outbox/time-limit.js";
import { looksLikeSecret } from "../../submit/signers/secret-scan.js";

/** The same file whether this module runs from src/ or from dist/. */
const HOOKS = new URL("../../../dist/app/config/module-hooks.js", import.meta.url);
const LOAD_LIMIT_MS = 30_000;
let hasHooks = false;

/** Only a path that is named so is ever run as code. */
export function isModule(path: string): boolean {
  return /\.m?[jt]s$/.test(path);
}

/** The innermost place in the config's own files that an error passed, as ` (file:line)`. */
function placeOf(error: unknown): string {
  const [, url, line] = /(file:\S+)\?sidereal-config=[\w-]+:(\d+)/.exec(String(Object(error).stack)) ?? [];
  return url ? ` (${basename(fileURLToPath(url))}:${line})` : "";
}

function refusal(path: string, cause: unknown): InputError {
  const said = messageOf(cause).replaceAll(/\?sidereal-config=[\w-]+/g, "");
  const reason = looksLikeSecret(said) ? "it failed with an error that holds a secret key" : said;
  const hint = /does not provide an export/.test(said) ? "Import a type with `import type`." : undefined;
  return new InputError("invalid_config", `Cannot load ${path}: ${reason}${placeOf(cause)}`, { hint });
}

/** Runs a config's module afresh, with the local files that it imports, and gives its default export. */
export async function loadModule(path: string, limitMs = LOAD_LIMIT_MS): Promise<Record<string, unknown>> {
  if (!hasHooks) register(HOOKS);
  hasHooks = true;
  const url = `${pathToFileURL(path).href}?sidereal-config=${randomUUID()}`;
  const loaded = await withinLimit(limitMs, () => import(url)).catch((cause: unknown) => {
    throw refusal(path, cause);
  });
  if (loaded === LATE) throw refusal(path, `it still awaits something after ${limitMs / 1000} seconds`);
  const { default: config } = loaded;
  if (typeof config === "object" && config !== null && !Array.isArray(config) && !(config instanceof Promise))
    return config;
  throw new InputError("invalid_config", `${path} must end in: export default defineConfig({ … })`);
}
