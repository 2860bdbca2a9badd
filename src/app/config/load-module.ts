import { randomUUID } from "node:crypto";
import { register } from "node:module";
import { pathToFileURL } from "node:url";
import { InputError, messageOf } from "../../base/errors.js";
import { looksLikeSecret } from "../../submit/signers/secret-scan.js";

/** The same file whether this module runs from src/ or from dist/. */
const HOOKS = new URL("../../../dist/app/config/module-hooks.js", import.meta.url);
let hasHooks = false;

/** Only a path that is named so is ever run as code. */
export function isModule(path: string): boolean {
  return /\.m?[jt]s$/.test(path);
}

/** Runs a config's module afresh, with the local files that it imports, and gives its default export. */
export async function loadModule(path: string): Promise<Record<string, unknown>> {
  if (!hasHooks) register(HOOKS);
  hasHooks = true;
  const { default: config } = await import(`${pathToFileURL(path).href}?sidereal-config=${randomUUID()}`).catch(
    (cause: unknown) => {
      const said = messageOf(cause).replaceAll(/\?sidereal-config=[\w-]+/g, "");
      const reason = looksLikeSecret(said) ? "it failed with an error that holds a secret key" : said;
      const hint = /does not provide an export/.test(said) ? "Import a type with `import type`." : undefined;
      throw new InputError("invalid_config", `Cannot load ${path}: ${reason}`, { hint });
    },
  );
  if (typeof config === "object" && config !== null && !Array.isArray(config) && !(config instanceof Promise))
    return config;
  throw new InputError("invalid_config", `${path} must end in: export default defineConfig({ … })`);
}
