import { InputError } from "../base/errors.js";
import { likelyMeant } from "../base/nearest.js";
import { assetCallPlans, type CallPlan } from "./catalogs/asset-interface.js";
import { classicOperations, EVERY_FUNCTION, type HostFunctionPlan, hostFunctions } from "./catalogs/classic.js";
import { rawCallParams, rawEventParams } from "./catalogs/raw.js";
import { assetEventPlans } from "./catalogs/stellar-asset.js";
import { Plane } from "./plane.js";
import { assertDeclared, doubtsAbout, selectOperations, unknownName } from "./selector.js";
import type { CatalogName, EventPlan, Param, Spec } from "./specs/spec.js";
import type { Subscription } from "./subscription.js";

const CATALOGS: readonly CatalogName[] = ["classic", "stellar-asset", "raw"];
const DEFAULT_SPECS: readonly Spec[] = CATALOGS.map((catalog) => ({ catalog }));

/** Specs and selected names, compiled. Subscriptions that differ only in addresses, `where` or format share one. */
export interface Selection {
  readonly events: Plane<EventPlan>;
  readonly calls: Plane<CallPlan>;
  /** By their XDR types. */
  readonly hostFunctions: ReadonlyMap<number, HostFunctionPlan>;
  readonly operations: ReadonlySet<number>;
  /** Every list of parameters that a match can have. */
  readonly candidates: readonly (readonly Param[])[];
  /** Names that only `raw` takes, and that look like a declared one mistyped. */
  readonly doubts: readonly string[];
  /** The names under which an event is also read raw when they are its second topic, as in `SoroswapPair, swap`. */
  readonly secondTopics: ReadonlySet<string>;
  /** The plans that came with the subscription. Unlike imported ones, they do not follow a contract's upgrades. */
  readonly supplied: ReadonlySet<object>;
  /** The first topics of the selected entries, supplied or imported. An upgrade may move one into second place. */
  readonly movableTopics: ReadonlySet<string>;
  /** Every name and schema that the specs and the catalogs declare, selected or not. */
  readonly declared: ReadonlySet<string>;
  /** The first topics that the supplied and imported specs declare, selected or not. */
  readonly firstTopics: ReadonlySet<string>;
  /** The candidates that are the asset catalog's events. */
  readonly assetParams: ReadonlySet<readonly Param[]>;
  /** Whether an event that does not fit its supplied entry is read raw, although no catalog would read it. */
  readonly readsMisfits: boolean;
}

interface Plans {
  readonly events: readonly EventPlan[];
  readonly functions: readonly CallPlan[];
}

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

  constructor(networkPassphrase: string) {
    this.asset = { events: assetEventPlans(networkPassphrase), functions: assetCallPlans };
  }

  get all(): Iterable<Selection> {
    return this.known.values();
  }

  of(subscription: Subscription): Selection {
    const { specs = DEFAULT_SPECS, contractSpecs = [], select = {} } = subscription;
    const key = JSON.stringify([
      specs.map((spec) => this.idOf(spec)),
      Array.from(contractSpecs, ([contractId, spec]) => [contractId, this.idOf(spec)]),
      select.events,
      select.functions,
      select.operations,
      subscription.exact,
      impliesCatalogs(subscription),
      readsMisfits(subscription),
    ]);
    const selection = this.known.get(key) ?? this.compile(subscription);
    this.known.set(key, selection);
    return selection;
  }

  private idOf(spec: Spec): string | number {
    if ("catalog" in spec) {
      if (CATALOGS.includes(spec.catalog)) return spec.catalog;
      throw unknownName("invalid_spec", "There is no catalog", `${spec.catalog}`, CATALOGS);
    }
    const id = this.specIds.get(spec) ?? this.specIds.size;
    this.specIds.set(spec, id);
    return id;
  }

  private plansOf(spec: Spec): Plans {
    if (!("catalog" in spec)) return spec;
    return spec.catalog === "stellar-asset" ? this.asset : { events: [], functions: [] };
  }

  private compile(subscription: Subscription): Selection {
    const { specs: given = DEFAULT_SPECS, contractSpecs = new Map<string, Spec>(), select = {}, exact } = subscription;
    if (given.length === 0 && contractSpecs.size === 0) {
      throw new InputError("invalid_spec", "The list of specs is empty", { hint: "Leave it out to use the catalogs." });
    }
    const specs = impliesCatalogs(subscription) ? [...given, ...DEFAULT_SPECS] : given;
    const has = (name: CatalogName, among = specs) => among.some((spec) => "catalog" in spec && spec.catalog === name);
    const supplied = given.flatMap((spec) => ("catalog" in spec ? [] : [spec]));
    const whole = !select.events && !select.functions && !select.operations;
    // A contract's spec is more specific than a catalog, wherever it stands in the list.
    const general: Plans[] = [...supplied, ...(has("stellar-asset") ? [this.asset] : [])];
    const own = Array.from(contractSpecs, ([contractId, spec]) => [contractId, this.plansOf(spec)] as const);
    const everything = [...general, ...own.map(([, plans]) => plans)];

    const plane = <Plan extends { name: string }>(
      pick: (plans: Plans) => readonly Plan[],
      wanted: (plan: Plan) => boolean,
      raw: Set<string> | "any",
    ) => {
      const scoped = new Map(own.map(([contractId, plans]) => [contractId, pick(plans).filter(wanted)]));
      return new Plane(general.flatMap(pick).filter(wanted), scoped, raw);
    };
    const rawNames = (names: Set<string>) => (!has("raw") ? new Set<string>() : whole ? "any" : names);

    const eventNames = new Set(select.events);
    const functionNames = new Set(select.functions);
    const hostPlans = has("classic") ? hostFunctions : [];
    const everyFunction = has("classic") && functionNames.has(EVERY_FUNCTION);
    const namesOf = (plan: EventPlan) => [eventName(plan), ...(exact ? [] : (plan.laterTopics?.slice(0, 1) ?? []))];
    const declaredEvents = everything.flatMap(({ events }) => events.flatMap(namesOf));
    const namesBySchema = new Map(everything.flatMap(({ events }) => events.map((it) => [it.schema, eventName(it)])));
    const declaredFunctions = [...everything.flatMap(({ functions }) => functions), ...hostPlans].map(
      ({ name }) => name,
    );
    if (has("classic")) declaredFunctions.push(EVERY_FUNCTION);
    if (!has("raw", given)) {
      // Where raw is only implied, it takes the names that the spec leaves out, but not its own names mistyped.
      const suppliedEvents = supplied.flatMap(({ events }) => events);
      const suppliedFunctions = supplied.flatMap(({ functions }) => functions.map(({ name }) => name));
      const meansEvent = (name: string) =>
        suppliedEvents.some(({ schema }) => schema === name) || likelyMeant(name, suppliedEvents.flatMap(namesOf));
      const events = [...eventNames].filter((name) => !has("raw") || meansEvent(name));
      const functions = [...functionNames].filter((name) => !has("raw") || likelyMeant(name, suppliedFunctions));
      assertDeclared("event", events, new Set(declaredEvents), namesBySchema);
      assertDeclared("function", functions, new Set(declaredFunctions));
    }

    const wantsFunction = ({ name }: { name: string }) => whole || everyFunction || functionNames.has(name);
    const events = plane(
      (plans) => plans.events,
      (plan) => whole || namesOf(plan).some((name) => eventNames.has(name)),
      rawNames(eventNames),
    );
    const calls = plane((plans) => plans.functions, wantsFunction, everyFunction ? "any" : rawNames(functionNames));
    const hosted = hostPlans.filter(wantsFunction);
    const operations =
      whole && has("classic") ? classicOperations : selectOperations(select.operations ?? [], has("classic"));
    const catalogEvents = new Set(this.asset.events);
    const firstTopicsOf = (plans: readonly EventPlan[]) =>
      new Set(plans.flatMap((plan) => (plan.name === "" || catalogEvents.has(plan) ? [] : plan.name)));
    const allPlans = [...everything, this.asset];
    const allEvents = allPlans.flatMap((plans) => plans.events);
    const allOthers = [...allPlans.flatMap((plans) => plans.functions), ...hostFunctions, ...classicOperations];
    return {
      events,
      calls,
      hostFunctions: new Map(hosted.map((plan) => [plan.type, plan])),
      operations: new Set(operations.map(({ type }) => type)),
      candidates: [
        ...[...events.plans, ...calls.plans, ...hosted, ...operations].map(({ params }) => params),
        ...(events.hasRaw ? [rawEventParams] : []),
        ...(calls.hasRaw ? [rawCallParams] : []),
      ],
      doubts: [
        ...doubtsAbout("event", eventNames, declaredEvents, namesBySchema),
        ...doubtsAbout("function", functionNames, declaredFunctions),
      ],
      readsMisfits: readsMisfits(subscription),
      secondTopics: exact ? new Set() : events.rawNames,
      movableTopics: firstTopicsOf(exact ? [] : events.plans),
      declared: new Set([
        ...allEvents.flatMap(({ name, schema }) => [name, schema]),
        ...allOthers.map(({ name }) => name),
      ]),
      firstTopics: firstTopicsOf(allEvents),
      assetParams: new Set(this.asset.events.map(({ params }) => params)),
      supplied: new Set(supplied.flatMap((spec) => [...spec.events, ...spec.functions])),
    };
  }
}

/** An entry that fixes no first topic goes by its schema's name. */
export function eventName(plan: EventPlan): string {
  return plan.name || plan.schema;
}

export function wantsTransactions({ calls, hostFunctions, operations }: Selection): boolean {
  return !calls.isEmpty || hostFunctions.size > 0 || operations.size > 0;
}
