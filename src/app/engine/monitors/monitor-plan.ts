import { breathe } from "../../../base/breathe.js";
import { InputError } from "../../../base/errors.js";
import type { SourceNeeds } from "../../../chain/feed/needs.js";
import { assertCanMatch, type Decoder } from "../../../decode/decoder.js";
import { SpecTracker } from "../../../decode/specs/spec-tracker.js";
import type { Subscription } from "../../../decode/subscription.js";
import type { Database } from "../../../store/database/database.js";
import { SqlSpecStore } from "../../../store/watch/spec-store.js";
import { type Conditions, compileConditions } from "../../../watch/conditions/compile-conditions.js";
import { listsOf, type Monitor } from "../../../watch/monitors/monitor-schema.js";
import { importedContracts, type NamedSpecs, subscribe } from "../../../watch/monitors/subscribe.js";
import { hashOf } from "../../../workers/definition/revision.js";
import { componentFor } from "../components.js";
import type { NetworkContext } from "../context.js";

type PlanContext = Pick<NetworkContext, "network" | "settings" | "client" | "components" | "logger"> &
  Partial<Pick<NetworkContext, "database" | "signal" | "lists">>;

export interface PlanInput {
  readonly monitors: readonly Monitor[];
  readonly specs: NamedSpecs;
  /** Those of event triggers. */
  readonly triggers?: readonly Subscription[];
}

/** Imports with the `specImporter` that the network's settings name. */
export function specImporterOf(context: PlanContext) {
  return (contractId: string, signal?: AbortSignal, minLedger?: number) =>
    componentFor("specImporter", context)(context.client, contractId, signal, minLedger);
}

/** An old spec is kept for one filter only, so an edited monitor must fit the new spec. */
function readerOf({ id, select, where, rate, read, when }: Monitor): string {
  const ofCondition = [rate?.by, read, when].filter((part) => part !== undefined);
  return hashOf([id, select?.events, select?.functions, select?.operations, where, ...ofCondition]);
}

function oldSpecOf(tracker: SpecTracker, monitor: Monitor, contractId: string) {
  return tracker.hasOldSpecs ? tracker.oldSpec(contractId, readerOf(monitor)) : undefined;
}

function specOf(tracker: SpecTracker, monitor: Monitor, contractId: string) {
  return oldSpecOf(tracker, monitor, contractId) ?? tracker.contracts.get(contractId);
}

/** A paused monitor is left out, so nothing is fetched for it. */
async function compileWith(context: PlanContext, { specs, triggers = [], ...input }: PlanInput, tracker: SpecTracker) {
  const monitors = input.monitors.filter(({ paused }) => !paused);
  const importedFor = (monitor: Monitor, contractId: string) => specOf(tracker, monitor, contractId)?.spec;
  const subscriptions = await subscribe(monitors, specs, importedFor, context.lists);
  const createDecoder = componentFor("decoder", context);
  const networkPassphrase = context.settings.passphrase;
  const decoder = await createDecoder([...subscriptions, ...triggers], { networkPassphrase });
  const conditions = await compileConditions({ monitors, specs, subscriptions, networkPassphrase, importedFor });
  return { decoder, conditions };
}

/** Why a monitor that imports its specs does not compile with these, if it does not. */
async function whyUnfit(context: PlanContext, monitor: Monitor, specs: NamedSpecs, tracker: SpecTracker) {
  await breathe();
  try {
    await compileWith(context, { monitors: [{ ...monitor, paused: false }], specs }, tracker);
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

/** Gives the monitors that do not fit the present specs the old ones that are stored for them. */
async function restoreOldSpecs(context: PlanContext, { monitors, specs }: PlanInput, tracker: SpecTracker) {
  for (const monitor of monitors) {
    const contractIds = importedContracts(monitor, specs);
    if (contractIds.length === 0 || !(await whyUnfit(context, monitor, specs, tracker))) continue;
    for (const contractId of contractIds) await tracker.restoreOldSpec(contractId, readerOf(monitor));
  }
}

/** One network's monitors and event triggers, compiled together with the specs of the contracts that they name. */
export class MonitorPlan {
  readonly monitors: ReadonlyMap<string, Monitor>;
  readonly needs: SourceNeeds;
  /** Whether no monitor and no trigger waits for ledgers. */
  readonly isIdle: boolean;
  readonly decoder: Decoder;
  readonly conditions: Conditions;
  /** The lists to refresh before a batch is decoded. */
  readonly lists: readonly string[];

  private constructor(
    private readonly context: PlanContext,
    readonly input: PlanInput,
    readonly tracker: SpecTracker,
    { decoder, conditions }: Pick<MonitorPlan, "decoder" | "conditions">,
  ) {
    this.decoder = decoder;
    this.conditions = conditions;
    this.lists = listsOf(input.monitors.filter(({ paused }) => !paused));
    this.monitors = new Map(input.monitors.map((monitor) => [monitor.id, monitor]));
    this.isIdle = input.monitors.every(({ paused }) => paused) && !input.triggers?.length;
    this.needs = tracker.withUpgrades(decoder.needs);
  }

  /** A monitor whose id is in `mustMatch` is refused if it cannot match. */
  static async compile(
    context: PlanContext,
    input: PlanInput,
    previous?: MonitorPlan,
    mustMatch?: ReadonlySet<string>,
  ): Promise<MonitorPlan> {
    const contractIds = input.monitors.flatMap((monitor) => importedContracts(monitor, input.specs));
    const store = context.database && new SqlSpecStore(context.database, context.network);
    const options = { ...context, store, importer: specImporterOf(context) };
    const build = async (afresh: boolean) => {
      const tracker = await SpecTracker.load(options, contractIds, { previous: previous?.tracker, afresh });
      const compiled = await compileWith(context, input, tracker).catch(async (error: unknown) => {
        if (store && error instanceof InputError) await restoreOldSpecs(context, input, tracker);
        if (!tracker.hasOldSpecs) throw error;
        return compileWith(context, input, tracker);
      });
      assertCanMatch(compiled.decoder, (id) => mustMatch?.has(id) ?? false);
      return new MonitorPlan(context, input, tracker, compiled);
    };
    return build(false).catch((error: unknown) => {
      // The monitor may have been written for a newer spec than the stored one.
      if (error instanceof InputError && store && contractIds.length > 0) return build(true);
      throw error;
    });
  }

  /** The monitors that read contracts with old specs, each with those contracts. */
  onOldSpecs(): Map<string, string[]> {
    const found = new Map<string, string[]>();
    for (const monitor of this.input.monitors) {
      const contractIds = importedContracts(monitor, this.input.specs).filter((id) =>
        oldSpecOf(this.tracker, monitor, id),
      );
      if (contractIds.length > 0) found.set(monitor.id, contractIds);
    }
    return found;
  }

  /**
   * Moves each monitor that fits the contract's new spec on to it. `unfit` says why each of the others keeps its old one.
   * Throws an InputError if the new spec cannot be read.
   */
  async afterUpgrade(contractId: string, ledger: number): Promise<{ plan: MonitorPlan; unfit: Map<string, string> }> {
    const { context, input } = this;
    const tracker = await this.tracker.afterUpgrade(contractId, ledger);
    const unfit = new Map<string, string>();
    for (const monitor of input.monitors) {
      if (!importedContracts(monitor, input.specs).includes(contractId)) continue;
      const old = specOf(this.tracker, monitor, contractId);
      tracker.keepOldSpec(contractId, readerOf(monitor), undefined);
      const reason = await whyUnfit(context, monitor, input.specs, tracker);
      if (reason === undefined || !old) continue;
      tracker.keepOldSpec(contractId, readerOf(monitor), old);
      unfit.set(monitor.id, reason);
    }
    return { plan: new MonitorPlan(context, input, tracker, await compileWith(context, input, tracker)), unfit };
  }

  /** Stores the specs that `previous` did not have. */
  storeSpecs(database: Database, previous?: MonitorPlan): Promise<void> {
    const readers = previous?.tracker.hasOldSpecs ? this.input.monitors.map(readerOf) : [];
    return this.tracker.save(new SqlSpecStore(database, this.context.network), previous?.tracker, readers);
  }
}
