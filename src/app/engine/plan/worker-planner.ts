import { hash } from "node:crypto";
import { backstopProblem } from "../../../backstop/subscription.js";
import type { SpecTracker } from "../../../decode/specs/spec-tracker.js";
import type { Database } from "../../../store/database/database.js";
import { type Control, readControls } from "../../../store/workers/control-rows.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import type { Origin } from "../../../workers/definition/ownership.js";
import { type Registration, registrationPlanner, withBuilder } from "../../../workers/definition/registration.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import type { Amendment } from "../../../workers/worker-store.js";
import type { Resources } from "../../config/config-schema.js";
import type { NetworkContext } from "../context.js";
import { type Faults, faultOf } from "../resources/faults.js";
import type { Step } from "./plan.js";
import { rethrowOutage } from "./rethrow-outage.js";
import { type Registry, readRegistry, refusedBackstop, screenWorkers } from "./screen-workers.js";

export interface PlanRequest {
  /** One network's. */
  readonly resources: Resources;
  readonly faults: Faults;
  readonly originOf: (workerId: string) => Origin;
  /** Given for a change that can still be refused. It picks the workers that the change is about. */
  readonly proposes?: (workerId: string, edited: boolean) => boolean;
}

/** What putting a network's workers in force takes. Nothing has been stored yet. */
export interface WorkerPlan {
  /** Without those that are set aside, or that a person has ended. */
  readonly resources: Resources;
  /** Stores their new revisions. */
  readonly step: Step;
  /** False if the step has nothing to write. */
  readonly amends: boolean;
}

type Controls = ReadonlyMap<string, Control>;

export function fingerprintOf(value: unknown): string {
  const json = JSON.stringify(value, (_key, member) => (typeof member === "function" ? String(member) : member));
  return hash("sha256", json, "base64");
}

/** A worker that is started again counts as edited, also on a replica that never saw it ended. */
function markOf(worker: Worker, controls: Controls): string {
  return fingerprintOf([worker, controls.get(worker.id)?.starts ?? 0]);
}

/**
 * Works out how one network's stored workers must change. A definition is registered once by each process, and then
 * follows the store, so that a change to something else cannot undo an edit that another replica has made.
 */
export class WorkerPlanner {
  /** The fingerprint of each definition that this process has registered. */
  private readonly registered = new Map<string, string>();
  /** As of the last plan. */
  private controls: Controls = new Map();
  private readonly store: SqlWorkerStore;

  constructor(
    private readonly context: NetworkContext,
    private readonly specs: SpecTracker,
    private readonly operator: string | undefined,
  ) {
    this.store = new SqlWorkerStore(context.database);
  }

  /** The part of `plan` that needs no RPC. */
  async screen({ resources, faults, originOf }: PlanRequest) {
    const registry = await readRegistry(this.store, this.context.network, this.operator);
    const controls = await readControls(this.context.database);
    this.controls = controls;
    const screened = screenWorkers(resources, registry, faults, (worker) => {
      const origin = originOf(worker.id);
      // What another daemon has done to a worker since it was registered must not put the config file in the wrong.
      return origin.stored || this.isEdited(worker, controls) ? origin : undefined;
    });
    return { registry, screened, controls };
  }

  async plan(request: PlanRequest): Promise<WorkerPlan> {
    const { faults, proposes = (_id, edited) => edited } = request;
    const { registry, screened, controls } = await this.screen(request);
    const checked = screened.workers.filter((worker) => proposes(worker.id, this.isEdited(worker, controls)));
    const registrations = await this.register(checked, registry, request);

    const workers = new Map(screened.workers.map((worker) => [worker.id, worker]));
    for (const backstop of screened.backstops) {
      const { subscriptionId: id, workerId } = backstop;
      const worker = workers.get(workerId);
      const { revisions = [] } = registrations.get(workerId) ?? registry.records.get(workerId) ?? {};
      const problem = worker && backstopProblem({ worker, revisions: withBuilder(revisions, worker) });
      if (!problem) continue;
      faults.add(faultOf({ kind: "backstops", id }, refusedBackstop(backstop, `cannot cover ${workerId}: ${problem}`)));
    }

    const valid = faults.sound(screened);
    // An ended worker is checked like any other, so that it can be started again, and is neither stored nor fired.
    const isInForce = ({ id, role }: Worker) => role === "verify" || !controls.get(id)?.ended;
    const resources = { ...valid, workers: valid.workers.filter(isInForce) };
    const sound = checked.filter(({ id }) => !faults.isSetAside({ kind: "workers", id }));
    const amendments = new Map<string, Amendment>();
    for (const { id } of sound) {
      const amendment = registrations.get(id)?.amendment;
      if (amendment && !controls.get(id)?.ended) amendments.set(id, amendment);
    }
    const amends = amendments.size > 0;
    const step: Step = {
      write: async (transaction) => amends && this.amend(transaction, amendments),
      stored: () => {
        for (const worker of sound) this.registered.set(worker.id, markOf(worker, controls));
      },
    };
    return { resources, step, amends };
  }

  /** Any other worker is registered again if it returns. */
  keepOnly(workers: readonly Worker[]): void {
    const kept = new Set(workers.map(({ id }) => id));
    for (const id of this.registered.keys()) {
      if (!kept.has(id) && !this.controls.get(id)?.ended) this.registered.delete(id);
    }
  }

  private isEdited(worker: Worker, controls: Controls): boolean {
    return this.registered.get(worker.id) !== markOf(worker, controls);
  }

  /** A worker may have been ended since the plan was made. Both hold the lock on the resources, so this look is final. */
  private async amend(transaction: Database, amendments: ReadonlyMap<string, Amendment>): Promise<void> {
    const controls = await readControls(transaction);
    const standing = new Map([...amendments].filter(([id]) => !controls.get(id)?.ended));
    await new SqlWorkerStore(transaction).amend(this.context.network, standing);
  }

  private async register(
    workers: readonly Worker[],
    { records }: Registry,
    { faults, originOf, proposes }: PlanRequest,
  ) {
    const registrations = new Map<string, Registration>();
    if (workers.length === 0) return registrations;
    const { context, store, specs, operator } = this;
    const tip = await context.tip.current(context.signal);
    const plan = await registrationPlanner({ ...context, store, specs, operator }, records, tip, context.signal);
    for (const worker of workers) {
      try {
        registrations.set(worker.id, await plan(worker, originOf(worker.id), proposes !== undefined));
      } catch (error) {
        await rethrowOutage(error, context);
        faults.add(faultOf({ kind: "workers", id: worker.id }, error));
      }
    }
    return registrations;
  }
}
