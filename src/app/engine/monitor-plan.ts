import { breathe } from "../../base/breathe.js";
import { InputError, SiderealError } from "../../base/errors.js";
import type { SourceNeeds } from "../../chain/feed/needs.js";
import { recordedEventsOf } from "../../chain/ledger/recorded-events.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { assertCanMatch, type Decoder } from "../../decode/decoder.js";
import type { ImportedSpec } from "../../decode/specs/imports/import-spec.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import type { Subscription } from "../../decode/subscription.js";
import { SqlSpecStore } from "../../store/watch/spec-store.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import { importedContracts, type NamedSpecs, subscribe } from "../../watch/monitors/subscribe.js";
import { pick } from "./components.js";
import type { NetworkContext } from "./context.js";
import { type KeptSpecs, loadKeptSpecs, storeKeptSpecs } from "./kept-specs.js";

export type PlanContext = Pick<NetworkContext, "network" | "settings" | "client" | "components" | "logger"> &
  Partial<Pick<NetworkContext, "database" | "signal">>;

export interface PlanInput {
  readonly monitors: readonly Monitor[];
  readonly specs: NamedSpecs;
  /** Those of event triggers. */
  readonly triggers?: readonly Subscription[];
}

/** Undefined for a contract that has no spec on the chain. */
type Imports = ReadonlyMap<string, ImportedSpec | undefined>;

/** By monitor id. */
type Kept = ReadonlyMap<string, KeptSpecs>;

const IMPORTS_AT_ONCE = 8;

async function fromChain(context: PlanContext, contractId: string, minLedger?: number) {
  const { network, settings, components, client, signal, logger } = context;
  const importer = pick(components.specImporters, settings.specImporter, "networks", network, "specImporter");
  return importer(client, contractId, signal, minLedger).catch((error: unknown) => {
    // An asset emits events whether or not its contract was ever deployed.
    if (!(error instanceof SiderealError && ["not_found", "no_spec"].includes(error.code))) throw error;
    logger.warn({ network, contractId }, `${error.message}. It is read with the catalogs alone`);
    return undefined;
  });
}

async function fromStore({ database, network }: PlanContext, contractId: string) {
  const stored = database && (await new SqlSpecStore(database).get(network, contractId));
  return stored && { ...stored, spec: await loadSpec(stored.input) };
}

async function decoderOf(
  { network, settings, components }: PlanContext,
  input: PlanInput,
  imports: Imports,
  kept: Kept,
) {
  const specFor = ({ id }: Monitor, contractId: string) =>
    (kept.get(id)?.get(contractId) ?? imports.get(contractId))?.spec;
  const subscriptions = [...(await subscribe(input.monitors, input.specs, specFor)), ...(input.triggers ?? [])];
  const createDecoder = pick(components.decoders, settings.decoder, "networks", network, "decoder");
  return createDecoder(subscriptions, { networkPassphrase: settings.passphrase });
}

/** Why a monitor that imports its specs does not compile with these, if it does not. */
async function whyUnfit(context: PlanContext, monitor: Monitor, imports: Imports, kept: KeptSpecs = new Map()) {
  await breathe();
  try {
    await decoderOf(context, { monitors: [monitor], specs: {} }, imports, new Map([[monitor.id, kept]]));
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

/** The stored older specs of the monitors that do not fit the current ones. */
async function keptInStore(context: PlanContext, monitors: readonly Monitor[], imports: Imports): Promise<Kept> {
  const { database, network } = context;
  const kept = new Map<string, KeptSpecs>();
  if (!database) return kept;
  for (const monitor of monitors) {
    if (importedContracts(monitor).length === 0 || !(await whyUnfit(context, monitor, imports))) continue;
    const specs = await loadKeptSpecs(new SqlSpecStore(database), network, monitor);
    if (specs.size > 0) kept.set(monitor.id, specs);
  }
  return kept;
}

/** One network's monitors and event triggers, compiled together with the specs of the contracts that they name. */
export class MonitorPlan {
  readonly monitors: ReadonlyMap<string, Monitor>;
  readonly needs: SourceNeeds;

  private constructor(
    private readonly context: PlanContext,
    readonly input: PlanInput,
    readonly imports: Imports,
    readonly kept: Kept,
    readonly decoder: Decoder,
  ) {
    this.monitors = new Map(input.monitors.map((monitor) => [monitor.id, monitor]));
    const upgrades = imports.size > 0 ? [{ contractIds: [...imports.keys()], names: ["executable_update"] }] : [];
    this.needs = { ...decoder.needs, events: [...decoder.needs.events, ...upgrades] };
  }

  /**
   * Stored specs come first: the cursor may be behind an upgrade, and the chain has only the newest. Nobody was
   * following the upgrades of a contract that `previous` did not name, so that one is imported afresh.
   * A monitor whose id is in `mustMatch` is refused if it cannot match.
   */
  static async compile(
    context: PlanContext,
    input: PlanInput,
    previous?: MonitorPlan,
    mustMatch?: ReadonlySet<string>,
  ): Promise<MonitorPlan> {
    const contractIds = new Set(input.monitors.flatMap(importedContracts));
    const build = async (trusted: (contractId: string) => boolean) => {
      const imports = new Map<string, ImportedSpec | undefined>([...contractIds].map((id) => [id, undefined]));
      const queue = contractIds.values();
      const work = async () => {
        for (const id of queue) {
          const stored = trusted(id) ? await fromStore(context, id) : undefined;
          const knownToHaveNone = trusted(id) && previous?.imports.has(id) && !previous.imports.get(id);
          imports.set(id, stored ?? (knownToHaveNone ? undefined : await fromChain(context, id)));
        }
      };
      await Promise.all(Array.from({ length: IMPORTS_AT_ONCE }, work));
      const plan = await MonitorPlan.of(context, input, imports, new Map()).catch(async (error: unknown) => {
        if (!(error instanceof InputError)) throw error;
        const kept = await keptInStore(context, input.monitors, imports);
        if (kept.size === 0) throw error;
        return MonitorPlan.of(context, input, imports, kept);
      });
      assertCanMatch(plan.decoder, (id) => mustMatch?.has(id) ?? false);
      return plan;
    };
    try {
      return await build((id) => previous?.imports.has(id) ?? true);
    } catch (error) {
      // The monitor may have been written for a newer spec than the stored one.
      if (error instanceof InputError && context.database && contractIds.size > 0) return build(() => false);
      throw error;
    }
  }

  private static async of(context: PlanContext, input: PlanInput, imports: Imports, kept: Kept): Promise<MonitorPlan> {
    return new MonitorPlan(context, input, imports, kept, await decoderOf(context, input, imports, kept));
  }

  /** The contracts whose imported specs this ledger makes out of date. */
  upgradedIn(slice: LedgerSlice): string[] {
    if (this.imports.size === 0) return [];
    const emitters = recordedEventsOf(slice)
      .filter(({ type }) => type === "system")
      .map(({ contractId }) => contractId);
    return [...new Set(emitters)].filter(
      (id) => this.imports.has(id) && slice.sequence > (this.imports.get(id)?.ledger ?? 0),
    );
  }

  /**
   * Moves each monitor that fits the contract's new spec on to it. `unfit` says why each of the others keeps its old one.
   * Throws an InputError if the new spec cannot be read.
   */
  async afterUpgrade(contractId: string, ledger: number): Promise<{ plan: MonitorPlan; unfit: Map<string, string> }> {
    const { context, input } = this;
    const imports = new Map(this.imports).set(contractId, await fromChain(context, contractId, ledger));
    const kept = new Map(this.kept);
    const unfit = new Map<string, string>();
    for (const monitor of input.monitors) {
      if (!importedContracts(monitor).includes(contractId)) continue;
      const own = new Map(kept.get(monitor.id));
      const old = own.get(contractId) ?? this.imports.get(contractId);
      own.delete(contractId);
      const reason = await whyUnfit(context, monitor, imports, own);
      if (reason !== undefined && old) {
        own.set(contractId, old);
        unfit.set(monitor.id, reason);
      }
      if (own.size > 0) kept.set(monitor.id, own);
      else kept.delete(monitor.id);
    }
    return { plan: await MonitorPlan.of(context, input, imports, kept), unfit };
  }

  /** Stores the specs that `previous` did not have. */
  async storeImports(store: SqlSpecStore, previous?: MonitorPlan): Promise<void> {
    for (const [contractId, found] of this.imports) {
      if (!found || found.ledger === previous?.imports.get(contractId)?.ledger) continue;
      await store.put(this.context.network, contractId, found);
    }
    for (const monitor of this.input.monitors) {
      const specs = { before: previous?.kept.get(monitor.id), now: this.kept.get(monitor.id) };
      await storeKeptSpecs(store, this.context.network, monitor, specs);
    }
  }
}
