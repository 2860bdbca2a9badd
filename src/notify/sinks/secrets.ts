import { type Scrub, scrubberOf } from "../format/scrub.js";
import type { Secrecy } from "./sink-kind.js";
import { kindOf } from "./sink-kinds.js";

export type Settings = Readonly<Record<string, unknown>>;

/** What is shown of the settings that no kind speaks for: those that all sinks have, and an embedding program's. */
const SHOWN = new Set([
  "type",
  "maxAttempts",
  "retryMs",
  "template",
  "format",
  "chatId",
  "topicId",
  "port",
  "tls",
  "from",
  "to",
]);

export function secrecyOf({ type }: Settings, key: string): Secrecy {
  const { secrecy = {} } = kindOf(type) ?? {};
  const declared = Object.hasOwn(secrecy, key) ? secrecy[key] : undefined;
  return declared ?? (SHOWN.has(key) ? "shown" : "secret");
}

export function holdsSecret(settings: Settings): boolean {
  return Object.keys(settings).some((key) => secrecyOf(settings, key) === "secret");
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

export function scrubberFor(settings: Settings, encoded: readonly string[] = []): Scrub {
  // An embedding program may give a URL as an object, which JSON turns into its text.
  const entries = Object.entries(JSON.parse(JSON.stringify(settings)) as Settings);
  const unshown = entries.flatMap(([key, value]) => (secrecyOf(settings, key) === "shown" ? [] : stringsIn(value)));
  return scrubberOf(unshown, encoded);
}
