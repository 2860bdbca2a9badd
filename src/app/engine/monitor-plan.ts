import { recordedEventsOf } from "../../chain/ledger/recorded-events.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { InputError, SiderealError } from "../../errors.js";
import { SqlSpecStore } from "../../store/spec-store.js";
import { assertCanMatch, type Decoder } from "../../watch/decode/decoder.js";
import type { ImportedSpec } from "../../watch/decode/specs/import-spec.js";
import { loadSpec } from "../../watch/decode/specs/load-spec.js";
import type { SourceNeeds, Subscription } from "../../watch/decode/subscription.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import { importedContracts, type NamedSpecs, subscribe } from "../../watch/monitors/subscribe.js";
import { pick } from "./components.js";
import type { NetworkContext } from "./context.js";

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

/** One network's monitors and event triggers, compiled together with the specs of the contracts that they name. */
export class MonitorPlan {
  readonly monitors: ReadonlyMap<string, Monitor>;
  readonly needs: SourceNeeds;

  private constructor(
    private readonly context: PlanContext,
    readonly input: PlanInput,
    readonly imports: Imports,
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
      const plan = await MonitorPlan.of(context, input, imports);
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

  private static async of(context: PlanContext, input: PlanInput, imports: Imports): Promise<MonitorPlan> {
    const { network, settings, components } = context;
    const contractSpecs = new Map([...imports].flatMap(([id, found]) => (found ? [[id, found.spec] as const] : [])));
    const subscriptions = [...(await subscribe(input.monitors, input.specs, contractSpecs)), ...(input.triggers ?? [])];
    const createDecoder = pick(components.decoders, settings.decoder, "networks", network, "decoder");
    const decoder = await createDecoder(subscriptions, { networkPassphrase: settings.passphrase });
    return new MonitorPlan(context, input, imports, decoder);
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

  /** Throws an InputError if a monitor does not fit the contract's new spec. */
  async afterUpgrade(contractId: string, ledger: number): Promise<MonitorPlan> {
    const imports = new Map(this.imports).set(contractId, await fromChain(this.context, contractId, ledger));
    return MonitorPlan.of(this.context, this.input, imports);
  }

  /** Stores the specs that `previous` did not have. */
  async storeImports(store: SqlSpecStore, previous?: MonitorPlan): Promise<void> {
    for (const [contractId, found] of this.imports) {
      if (!found || found.ledger === previous?.imports.get(contractId)?.ledger) continue;
      await store.put(this.context.network, contractId, found);
    }
  }
}
