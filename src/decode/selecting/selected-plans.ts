import type { Param } from "../specs/spec.js";
import type { DeclaredPlans } from "./select-context.js";

export interface NamedPlan {
  readonly name: string;
  readonly schema?: string;
  readonly params: readonly Param[];
  readonly standsInBecause?: string;
}

/**
 * The typed readings of events, or of calls, that one selection tries, the most specific first.
 * An event plan with an empty name fixes no topic, so it is tried under every name.
 */
class PlanTable<Plan extends NamedPlan> {
  private readonly byName = new Map<string, Plan[]>();
  private readonly unnamed: Plan[] = [];

  constructor(plans: readonly Plan[]) {
    for (const plan of plans) {
      if (plan.name === "") {
        for (const list of [this.unnamed, ...this.byName.values()]) list.push(plan);
      } else {
        this.byName.set(plan.name, [...this.under(plan.name), plan]);
      }
    }
  }

  under(name: string | undefined): readonly Plan[] {
    return (name !== undefined && this.byName.get(name)) || this.unnamed;
  }
}

/** What a selection wants of events, or of contract calls. */
export class SelectedPlans<Plan extends NamedPlan> {
  private readonly general: PlanTable<Plan>;
  private readonly byContract = new Map<string, PlanTable<Plan>>();
  readonly plans: readonly Plan[];
  readonly supplied: ReadonlySet<Plan>;
  /** The names that can match; undefined if any can. */
  readonly names: ReadonlySet<string> | undefined;
  /** The names that were listed, and are reported untyped when no plan fits. */
  readonly rawNames: ReadonlySet<string>;
  /** The names to look for in a ledger's bytes. */
  readonly knownNames: readonly string[];
  readonly isEmpty: boolean;
  readonly hasRaw: boolean;

  /** `raw` holds the names that are reported untyped when no plan fits. */
  constructor(
    { general, imported, all, supplied }: DeclaredPlans<Plan>,
    isWanted: (plan: Plan) => boolean,
    private readonly raw: ReadonlySet<string> | "any",
  ) {
    const shared = general.filter(isWanted);
    this.general = new PlanTable(shared);
    for (const [id, own] of imported) this.byContract.set(id, new PlanTable([...own.filter(isWanted), ...shared]));
    this.plans = [...new Set(all)].filter(isWanted);
    this.supplied = supplied;
    this.rawNames = raw === "any" ? new Set() : raw;
    this.knownNames = [...this.plans.map(({ name }) => name), ...this.rawNames];
    this.names = raw === "any" || this.knownNames.includes("") ? undefined : new Set(this.knownNames);
    this.isEmpty = this.names?.size === 0;
    this.hasRaw = raw === "any" || raw.size > 0;
  }

  /** In the next three, a name is undefined when no selection has it among its `knownNames`. */
  accepts(name: string | undefined): boolean {
    return this.names === undefined || (name !== undefined && this.names.has(name));
  }

  acceptsRaw(name: string | undefined): boolean {
    return this.raw === "any" || (name !== undefined && this.raw.has(name));
  }

  plansFor(contractId: string, name: string | undefined): readonly Plan[] {
    return ((this.byContract.size > 0 && this.byContract.get(contractId)) || this.general).under(name);
  }
}
