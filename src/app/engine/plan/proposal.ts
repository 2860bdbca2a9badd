import { isDeepStrictEqual } from "node:util";
import type { Origin } from "../../../workers/definition/ownership.js";
import type { Change, DesiredState } from "../resources/desired-state.js";
import type { Fault } from "../resources/faults.js";
import { byPath, pathOf, prerequisitesOf, type ResourceName, runBy, sinksOf } from "../resources/resources.js";

/** An edit that can still be refused: a new config file, or one change through the API. */
export class Proposal {
  private readonly bodies: { before: Map<string, unknown>; next: Map<string, unknown> };
  private readonly known: ReadonlyMap<string, Fault>;

  /** @param known What was wrong before. */
  constructor(
    private readonly before: DesiredState,
    readonly next: DesiredState,
    known: readonly Fault[],
    private readonly change?: Change,
  ) {
    this.bodies = { before: byPath(before.listed), next: byPath(next.listed) };
    this.known = new Map(known.map((fault) => [pathOf(fault), fault]));
  }

  /** Whether it is what the API was asked to change. */
  isSubject(name: ResourceName): boolean {
    return this.change !== undefined && pathOf(name) === pathOf(this.change);
  }

  originOf(id: string): Origin {
    const name = { kind: "workers", id } as const;
    const origin = this.next.originOf(id);
    return this.isSubject(name) ? { ...origin, stored: false, wasRunBy: runBy(this.before.storedBody(name)) } : origin;
  }

  /** Whether a worker has to be checked against the chain before the proposal is accepted. */
  proposesWorker(id: string, edited: boolean): boolean {
    return this.change ? this.isSubject({ kind: "workers", id }) : edited && this.next.declares("workers", id);
  }

  /** Whether the proposal could make a resource fail. Nothing else is asked about, so nothing else can hold it up. */
  bearsOn(name: ResourceName): boolean {
    if (this.isSubject(name)) return true;
    if (this.next.isFetched(name) && this.known.has(pathOf(name))) return false;
    if (this.next.declares(name.kind, name.id)) return this.change === undefined;
    // What the file had been hiding could not be mended while it did, and what is set aside has nothing to lose.
    if (this.before.declares(name.kind, name.id) || this.known.get(pathOf(name))?.setAside) return false;
    const needed = prerequisitesOf(name.kind, this.bodies.next.get(pathOf(name)));
    return needed.some((each) => !isDeepStrictEqual(...this.versionsOf(each)));
  }

  /** Throws for a fault that the proposal would cause. */
  refuseFor(faults: readonly Fault[]): void {
    const caused = faults.filter((fault) => (fault.setAside ? this.bearsOn(fault) : this.takesSinkOf(fault)));
    const first = caused.find((fault) => this.isSubject(fault)) ?? caused[0];
    if (first) throw first.error;
  }

  private takesSinkOf(name: ResourceName): boolean {
    if (this.isSubject(name)) return true;
    if (this.before.declares(name.kind, name.id)) return false;
    return sinksOf(this.bodies.next.get(pathOf(name))).some((id) => {
      const [before, next] = this.versionsOf({ kind: "sinks", id });
      return before !== undefined && next === undefined;
    });
  }

  private versionsOf(name: ResourceName): [unknown, unknown] {
    return [this.bodies.before.get(pathOf(name)), this.bodies.next.get(pathOf(name))];
  }
}
