import type { SpecEntry } from "./entry-schema.js";
import type { CatalogName } from "./spec.js";

/** A spec as plain JSON, which can be stored, sent to a thread and published. */
export type SpecInput =
  { catalog: CatalogName } | { events: Record<string, ShortEvent> } | { wasm: string } | SpecEntry | SpecEntry[];

/** Names with their types, such as `{ amount: "i128" }` or `[{ amount: "i128" }, { shares: "i128" }]`. */
type ShortFields = Record<string, string> | Record<string, string>[];

export interface ShortEvent {
  /** The fixed topics that the event starts with. Default: its name. */
  prefix?: string[];
  topics?: ShortFields;
  /** A list reads a vec, and a map a map. A bare type reads one value, under the name `data`. */
  data?: ShortFields | string;
}
