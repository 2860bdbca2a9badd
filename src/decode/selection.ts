import { InputError } from "../base/errors.js";
import { getOrAdd } from "../base/get-or-add.js";
import { assetEventPlans } from "./catalogs/stellar-asset.js";
import type { KindSelection, OccurrenceKind } from "./kinds/kind.js";
import { KINDS } from "./kinds/table.js";
import { unknownName } from "./selecting/listed-names.js";
import type { DeclaredPlans, SelectContext } from "./selecting/select-context.js";
import { assertRequiredKeys } from "./selecting/selector-key.js";
import { KIND_KEYS, SELECTOR_KEYS } from "./selector.js";
import { assetContractSpec } from "./specs/asset-spec.js";
import { CATALOGS } from "./specs/load-spec.js";
import type { CatalogName, ContractSpec, Param, Spec } from "./specs/spec.js";
import type { Subscription } from "./subscription.js";

const DEFAULT_SPECS: readonly Spec[] = CATALOGS.map((catalog) => ({ catalog }));

/** Specs and a selector, compiled. Subscriptions that differ only in addresses, `where` or format share one. */
export interface Selection {
  /** The kinds of which something is selected. */
  readonly kinds: ReadonlyMap<OccurrenceKind, KindSelection>;
  /** Every list of parameters that a match can have. */
  readonly candidates: readonly (readonly Param[])[];
  /** Every name and schema that the specs and the catalogs declare, selected or not. */
  readonly declared: ReadonlySet<string>;
}

type Plans = Pick<ContractSpec, "events" | "functions">;

/** A spec that is given for listed contracts types what it declares, and must not hide the rest of what they do. */
function impliesCatalogs({ specs = DEFAULT_SPECS, select, exact }: Subscription): boolean {
  if (exact || specs.every((spec) => "catalog" in spec)) return false;
  return select?.addresses?.some((address) => address.startsWith("C")) ?? false;
}

/** A filter was written for the spec's fields, so it cannot say whether an event without them is wanted. */
function readsMisfits({ specs = DEFAULT_SPECS, where, exact }: Subscription): boolean {
  return !exact && where === undefined && specs.some((spec) => !("catalog" in spec));
}

/** Compiles each distinct selection of a decoder once. */
export class Selections {
  private readonly known = new Map<string, Selection>();
  private readonly specIds = new Map<Spec, number>();
  private readonly asset: Plans;

  constructor(private readonly networkPassphrase: string) {
    this.asset = { events: assetEventPlans(networkPassphrase), functions: assetContractSpec.functions };
  }

  of(subscription: Subscription): Selection {
    const { specs = DEFAULT_SPECS, contractSpecs = [], errorSpecs = [], select = {} } = subscription;
    const addresses = select.addresses ?? subscription.list;
    assertRequiredKeys({ ...select, addresses }, SELECTOR_KEYS);
    const key = JSON.stringify([
      specs.map((spec) => this.idOf(spec)),
      [contractSpecs, errorSpecs].map((byId) =>
        Array.from(byId, ([contractId, spec]) => [contractId, this.idOf(spec)]),
      ),
      KIND_KEYS.map(({ name }) => Reflect.get(select, name)),
      subscription.exact,
      impliesCatalogs(subscription),
      readsMisfits(subscription),
    ]);
    return getOrAdd(this.known, key, () => this.compile(subscription));
  }

  private idOf(spec: Spec): string | number {
    if (!("catalog" in spec)) return getOrAdd(this.specIds, spec, () => this.specIds.size);
    if (CATALOGS.includes(spec.catalog)) return spec.catalog;
    throw unknownName("invalid_spec", "There is no catalog", `${spec.catalog}`, CATALOGS);
  }

  private plansOf(spec: Spec): Plans {
    if (!("catalog" in spec)) return spec;
    return spec.catalog === "stellar-asset" ? this.asset : { events: [], functions: [] };
  }

  private compile(subscription: Subscription): Selection {
    const context = this.contextOf(subscription);
    const all = KINDS.map((kind: OccurrenceKind) => [kind, kind.select(subscription.select ?? {}, context)] as const);
    const kinds = new Map(all.filter(([, { isEmpty }]) => !isEmpty));
    const typed = [...kinds.values()].flatMap(({ schemas }) => schemas.map(({ params }) => params));
    const raw = [...kinds.values()].flatMap(({ rawParams }) => (rawParams ? [rawParams] : []));
    const declared = new Set(all.flatMap(([, part]) => part.declared));
    return { kinds, candidates: [...typed, ...raw], declared };
  }

  private contextOf(subscription: Subscription): SelectContext {
    const { specs = DEFAULT_SPECS, contractSpecs = new Map<string, Spec>(), select = {}, exact = false } = subscription;
    if (specs.length === 0 && contractSpecs.size === 0) {
      throw new InputError("invalid_spec", "The list of specs is empty", { hint: "Leave it out to use the catalogs." });
    }
    const catalogs = new Map<CatalogName, "given" | "implied">();
    if (impliesCatalogs(subscription)) for (const catalog of CATALOGS) catalogs.set(catalog, "implied");
    for (const spec of specs) if ("catalog" in spec) catalogs.set(spec.catalog, "given");

    const declared = <Plan>(pick: (plans: Plans) => readonly Plan[]): DeclaredPlans<Plan> => {
      const supplied = specs.flatMap((spec) => ("catalog" in spec ? [] : pick(spec)));
      const ofAssets = pick(this.asset);
      // A contract's spec is more specific than a catalog, wherever it stands in the list.
      const general = catalogs.has("stellar-asset") ? [...supplied, ...ofAssets] : supplied;
      const imported = new Map(Array.from(contractSpecs, ([id, spec]) => [id, pick(this.plansOf(spec))]));
      return { general, imported, all: general.concat(...imported.values()), supplied: new Set(supplied), ofAssets };
    };
    return {
      isWhole: KIND_KEYS.every(({ name, isModifier }) => isModifier || !Reflect.get(select, name)),
      catalogs,
      events: declared((plans) => plans.events),
      functions: declared((plans) => plans.functions),
      contractSpecs,
      errorSpecs: subscription.errorSpecs ?? contractSpecs,
      networkPassphrase: this.networkPassphrase,
      exact,
      readsMisfits: readsMisfits(subscription),
    };
  }
}

/** Whether a match can have the members of `tx` that come from its envelope. */
export function wantsTransactions({ kinds }: Selection): boolean {
  return [...kinds.keys()].some(({ hasEnvelope }) => hasEnvelope);
}
