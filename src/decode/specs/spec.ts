import type { EventView } from "../../chain/ledger/views.js";
import type { AddressFormat, Args, Value } from "../../chain/xdr/value.js";
import type { SpecEntry } from "./entry-schema.js";

/** The shape of a decoded value, as far as checking an expression needs it. */
export type Shape =
  | { readonly kind: "any" | "bool" | "integer" }
  /** `unmuxed` is set where an M or W address cannot occur. */
  | { readonly kind: "address"; readonly unmuxed?: boolean }
  /**
   * `holds` is given where not every text can occur: the only ones that can, or that it is an asset's name, bytes in
   * hex after `0x`, a transaction's hash in bare hex, or an amount in whole units.
   */
  | { readonly kind: "string"; readonly holds?: readonly string[] | "asset" | "bytes" | "hash" | "units" }
  | { readonly kind: "option" | "list"; readonly of: Shape }
  | { readonly kind: "struct"; readonly fields: readonly Param[] };

export const ANY: Shape = { kind: "any" };
export const STRING: Shape = { kind: "string" };

export interface Param {
  readonly name: string;
  readonly shape: Shape;
  /** The type as a contract author writes it, such as `Option<Vec<Request>>`. */
  readonly type: string;
}

export interface EventPlan {
  /** The first topic. Empty when the entry fixes none. */
  readonly name: string;
  /** The fixed topics after the first. */
  readonly laterTopics?: readonly string[];
  readonly schema: string;
  readonly params: readonly Param[];
  /** For each parameter that is an address and the whole of a topic, the topics where it can be. */
  readonly addressTopics?: ReadonlyMap<string, readonly number[]>;
  /** Set for the asset catalog's. */
  readonly isAsset?: boolean;
  /** Set where it stands in for the other entries of its name: why an event of it lacks their fields, and what to do. */
  readonly standsInBecause?: string;
  /** Undefined when the event does not fit this entry. */
  decode(event: EventView, format: AddressFormat): Args | undefined;
}

export interface FunctionPlan {
  readonly name: string;
  readonly params: readonly Param[];
  readonly result: Param;
  /** The error names of the spec that declares it. Its functions all have the same map. */
  readonly errors: ReadonlyMap<number, string>;
  /** Undefined when the arguments, ScVals that start at `argsAt`, do not fit. */
  decode(bytes: Buffer, argsAt: readonly number[], format: AddressFormat): Args | undefined;
  /** Reads the ScVal at `at`, untyped if it does not fit. */
  decodeResult(bytes: Buffer, at?: number, format?: AddressFormat): Value;
  /** Takes arguments by position or by name, an ScVal as it is, and gives each one's ScVal in base64. */
  encode(args: readonly unknown[] | Readonly<Record<string, unknown>>): string[];
}

/** What a contract declares, compiled once. */
export interface ContractSpec {
  readonly events: readonly EventPlan[];
  readonly functions: readonly FunctionPlan[];
  readonly errors: ReadonlyMap<number, string>;
  /** What it was compiled from. */
  readonly entries: readonly SpecEntry[];
}

export type CatalogName = "classic" | "stellar-asset" | "raw";

export type Spec = { readonly catalog: CatalogName } | ContractSpec;
