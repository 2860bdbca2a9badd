// Works out from the type of a scan's options which schemas its occurrences can have. It mirrors selection.ts, and
// wherever the type leaves room for doubt it takes the wider answer.
import type { Occurrence } from "../occurrence.js";
import type { CatalogName } from "../specs/spec.js";
import type { SpecInput } from "../specs/spec-input.js";
import type {
  AnySchema,
  AssetCall,
  AssetEvent,
  ClassicOperation,
  HostFunctionCall,
  PaymentSchema,
  RawCall,
  RawEvent,
} from "./catalog-types.js";

/** A built-in spec by its name, beside which no contract's own spec reads anything: that could be of any type. */
export interface PinnedSpec {
  readonly pinned: string;
}

/** A spec with the schemas that it declares. `sidereal spec --typescript` writes one. */
export type TypedSpec<Schemas extends AnySchema> = (SpecInput | PinnedSpec) & {
  /** Only a type: no value has it. */
  readonly "~schemas"?: Schemas;
};

/** Stands for the schemas of a spec that only the running program knows. They can have any name, also a catalog's. */
type Unknown = { readonly kind: "event" | "function_call"; readonly isUnknown: true };

/** What comes from `JSON.parse` passes every test of its type, so it has to be told apart first. */
type IsAny<Value> = 0 extends 1 & Value ? true : false;

type Given<Options, Key> = Key extends keyof Options ? Options[Key] : undefined;
type Payments<Options> = IsAny<Given<Options, "payments">> extends true ? boolean : Given<Options, "payments">;
type ItemOf<List> = List extends readonly (infer Item)[] ? Item : never;

/** A selector that names nothing of any kind asks for all that the specs declare. */
type MayBeWhole<Options> = undefined extends Given<Options, "events"> &
  Given<Options, "functions"> &
  Given<Options, "operations">
  ? Payments<Options> extends true
    ? false
    : true
  : false;

/** The names under one key of the selector: `string` for any, and `never` for none. */
type Listed<Options, Key> = MayBeWhole<Options> extends true ? string : ItemOf<Given<Options, Key>>;

type Named<Schemas, Names> = Schemas extends { name: infer Name }
  ? [Name & Names] extends [never]
    ? never
    : Schemas
  : never;

type Catalogs = {
  classic: HostFunctionCall;
  "stellar-asset": AssetEvent | AssetCall;
  raw: RawEvent | RawCall;
};

/** The catalogs that an item of `specs` may be. Their names too can be spelt in other ways. */
type CatalogOf<Spec> = Spec extends CatalogName
  ? Spec
  : Spec extends { catalog: infer Name extends CatalogName }
    ? Name
    : "~schemas" extends keyof Spec
      ? never
      : CatalogName;

/** What a spec other than a catalog declares. What does not fit it is read raw. */
type DeclaredBy<Spec> = Spec extends CatalogName | { catalog: CatalogName }
  ? never
  : "~schemas" extends keyof Spec
    ? NonNullable<Spec["~schemas"]> | RawEvent
    : Unknown;

type MayListContracts<Options, Addresses = Given<Options, "addresses">> = true extends
  | IsAny<Addresses>
  | IsAny<ItemOf<Addresses>>
  ? true
  : NonNullable<Addresses> extends readonly `${"G" | "M"}${string}`[]
    ? false
    : true;

/** Without `specs`, those of the listed contracts are imported from the chain. */
type Declared<Options> =
  | DeclaredBy<ItemOf<Given<Options, "specs">>>
  | (undefined extends Given<Options, "specs"> ? (MayListContracts<Options> extends true ? Unknown : never) : never);

/** All apply by default, and behind a spec that is given for listed contracts. */
type CatalogsInUse<Options> =
  undefined extends Given<Options, "specs">
    ? CatalogName
    : [Declared<Options>] extends [never]
      ? CatalogOf<ItemOf<Given<Options, "specs">>>
      : MayListContracts<Options> extends true
        ? CatalogName
        : CatalogOf<ItemOf<Given<Options, "specs">>>;

/** A spec's event can also be selected by its second topic, so only the catalogs' schemas are narrowed by name. */
type OfKind<Options, Kind, Names> = [Names] extends [never]
  ? never
  :
      | Named<Extract<Catalogs[CatalogsInUse<Options>], { kind: Kind }>, Names>
      | Extract<Declared<Options>, { kind: Kind } | Unknown>;

/** This name selects every call, and the classic catalog reads those that nothing declares raw. */
type Calls<Options, Names> = "InvokeHostFunction" extends Names
  ? OfKind<Options, "function_call", string> | ("classic" extends CatalogsInUse<Options> ? RawCall : never)
  : OfKind<Options, "function_call", Names>;

/** An operation's name can be listed in any letter case. */
type Operations<Options, Names> =
  "classic" extends CatalogsInUse<Options>
    ? Named<ClassicOperation, [Names] extends [ClassicOperation["name"]] ? Names : string>
    : never;

/** A kind that is added to the table of kinds does not compile until it has a line here. */
type Selected<Options> = {
  event: OfKind<Options, "event", Listed<Options, "events">>;
  function_call: Calls<Options, Listed<Options, "functions">>;
  operation: Operations<Options, Listed<Options, "operations">>;
  payment: true extends Given<Options, "payments"> ? PaymentSchema : never;
}[Occurrence["kind"]];

type SelectedByAny<Options> = Options extends unknown ? Selected<Options> : never;

type ArgumentNames<Schemas> = Schemas extends AnySchema ? keyof Schemas["args"] : never;
type ArgumentIn<Schemas, Name> = Schemas extends { args: infer Args } ? Args[Name & keyof Args] : never;
type EveryArgument<Schemas> = { readonly [Name in ArgumentNames<Schemas>]?: ArgumentIn<Schemas, Name> };

/**
 * The arguments of the other selected schemas are optional members, so that they can be read before narrowing. With
 * the type `undefined` alone, `args` would no longer pass for that of an untyped occurrence.
 */
type Completed<Schemas, Every = EveryArgument<Schemas>> = Schemas extends AnySchema
  ? Omit<Occurrence, keyof AnySchema> &
      Omit<Schemas, "args"> & { readonly args: Schemas["args"] & Omit<Every, keyof Schemas["args"]> }
  : never;

/**
 * What `scan`, `watch` and `watchLedgers` give for options of this type: a union that narrows on `schema`. It is the
 * untyped `Occurrence` where a spec is not known until the program runs.
 *
 * @example
 * type Transfer = TypedOccurrence<{ specs: ["stellar-asset"]; events: ["transfer"] }>;
 */
export type TypedOccurrence<Options> =
  IsAny<Options> extends true
    ? Occurrence
    : Unknown extends SelectedByAny<Options>
      ? Occurrence
      : Completed<SelectedByAny<Options>>;
