import type { CatalogName, EventPlan, FunctionPlan, Spec } from "../specs/spec.js";

/** The events, or the functions, that a subscription's specs declare. */
export interface DeclaredPlans<Plan> {
  /** Those that are tried on every contract, the most specific first. */
  readonly general: readonly Plan[];
  /** Those that were imported from the chain, by contract id. */
  readonly imported: ReadonlyMap<string, readonly Plan[]>;
  /** Both of those together. */
  readonly all: readonly Plan[];
  /** Those that came with the subscription. Unlike imported ones, they do not follow a contract's upgrades. */
  readonly supplied: ReadonlySet<Plan>;
  /** The asset catalog's, in use or not. */
  readonly ofAssets: readonly Plan[];
}

/** What a kind is told of a subscription, besides its own keys of the selector. */
export interface SelectContext {
  /** Set when the selector names nothing of any kind, and so asks for all that the specs declare. */
  readonly isWhole: boolean;
  /** A catalog is implied where a spec is given for listed contracts. One that is not in use is absent. */
  readonly catalogs: ReadonlyMap<CatalogName, "given" | "implied">;
  readonly events: DeclaredPlans<EventPlan>;
  readonly functions: DeclaredPlans<FunctionPlan>;
  readonly contractSpecs: ReadonlyMap<string, Spec>;
  readonly errorSpecs: ReadonlyMap<string, Spec>;
  /** Empty while a config is checked without its network. */
  readonly networkPassphrase: string;
  readonly exact: boolean;
  /** Whether an event that does not fit its supplied entry is read raw, although no catalog would read it. */
  readonly readsMisfits: boolean;
}
