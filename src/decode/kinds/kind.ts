import type { SourceNeeds } from "../../chain/feed/needs.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import type { Address } from "../../chain/xdr/address.js";
import type { Subscribed } from "../matching/address-index.js";
import type { Collector } from "../matching/collector.js";
import type { SelectContext } from "../selecting/select-context.js";
import type { SelectorKey, SelectorOf } from "../selecting/selector-key.js";
import type { Param, Spec } from "../specs/spec.js";
import type { MatchOf, OccurrenceOf } from "./record.js";

/** An entry of the table of kinds. `Selected` is what its `select` hands to its `createMatcher`. */
export interface OccurrenceKind<
  Name extends string = string,
  Key extends SelectorKey = SelectorKey,
  Selected extends KindSelection = KindSelection,
> {
  /** The `kind` of its occurrences. */
  readonly name: Name;
  /** Within a ledger, the kinds with a lower number are reported first. */
  readonly order: number;
  readonly keys: readonly Key[];
  /** Whether its occurrences have `tx.source`, `tx.feeSource` and `tx.memo`. */
  readonly hasEnvelope: boolean;
  /** Compiles the kind's part of a selector. Throws InputError for a name that cannot be selected. */
  select(selector: SelectorOf<Key>, context: SelectContext): Selected;
  /** Indexes the subscriptions that selected something of this kind. There is at least one. */
  createMatcher(subscribed: readonly Subscribed<Selected>[]): Matcher<Name>;
}

/** What a selector and its specs select of one kind. */
export interface KindSelection {
  readonly isEmpty: boolean;
  /** The names that a match can have; undefined if it can have any. */
  readonly names: readonly string[] | undefined;
  /** The typed readings that a match can have, against which a filter's `schema` and `args` are checked. */
  readonly schemas: readonly { readonly schema: string; readonly params: readonly Param[] }[];
  /** The `args` of a match that no schema fits, if such matches are reported. */
  readonly rawParams?: readonly Param[];
  /** Every name and schema that the specs and the catalogs declare, selected or not. */
  readonly declared: readonly string[];
  /** The letters that a match's `address` can begin with. */
  readonly addressLetters: string;
  /** Warnings about listed names that look like a declared one mistyped. */
  readonly doubts?: readonly string[];
  /** Given where a match can have a name beyond `names`: those that a filter may test for by mistake. */
  readonly unlikelyNames?: readonly string[];
  /** Set where only fee events are selected: the network's, or also those that contracts call `fee`, which have a status. */
  readonly onlyFees?: "network" | "any";
  /** Whether a selector that lists this address can get a match by it. */
  canHave(address: Address, includeFailed: boolean): boolean;
  /** For each thing that was asked for, why a contract with this spec cannot have it, or undefined if it can. */
  whyNotOn(spec: Spec, includeFailed: boolean): (string | undefined)[];
  /** Why a match lacks a field that a filter could fairly expect of it. `isTyped` says that some schema has it. */
  misread?(occurrence: OccurrenceOf, field: string, isTyped: boolean): string | undefined;
}

export interface Matcher<Name extends string = string> {
  readonly needs: Partial<SourceNeeds>;
  /** A ledger's matches, by position. */
  match(slice: LedgerSlice, collector: Collector): MatchOf<Name>[];
}
