import pLimit from "p-limit";
import { SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { SourceNeeds } from "../../chain/feed/needs.js";
import { recordedEventsOf } from "../../chain/ledger/recorded-events.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { CodeChanges } from "./imports/code-changes.js";
import type { EntryClient, ImportedSpec, StoredSpec } from "./imports/import-spec.js";
import { loadSpec } from "./load-spec.js";
import type { Spec } from "./spec.js";

const IMPORTS_AT_ONCE = 8;

/** One network's specs. A key is a contract's id or, for an old spec, that and the reader which keeps it. */
export interface SpecStore {
  get(key: string): Promise<StoredSpec | undefined>;
  put(key: string, spec: StoredSpec): Promise<void>;
  remove(key: string): Promise<void>;
}

interface SpecTrackerOptions {
  readonly client: EntryClient;
  /** For logs. */
  readonly network?: string;
  /** Default: `importSpec` with the client. */
  readonly importer?: (contractId: string, signal?: AbortSignal, minLedger?: number) => Promise<ImportedSpec>;
  /** The tracker only reads it. `save` is given the transaction to write to. */
  readonly store?: Pick<SpecStore, "get">;
  readonly logger?: Logger;
  readonly signal?: AbortSignal;
}

const oldKey = (contractId: string, reader: string) => `${contractId}:${reader}`;

/**
 * Which spec each contract of a network has, and as of which ledger.
 *
 * Whoever calls contracts wants the newest spec, and uses `get` and `refresh`. Whoever reads ledgers wants the spec as
 * of its cursor: it starts with `load`, asks `upgradedIn` and `changedBy` as it reads, and goes on with the tracker that
 * `afterUpgrade` gives. The tracker before stays as it was, so a commit that fails has changed nothing.
 *
 * A reader, such as a monitor, whose filter does not fit a new spec can keep the old one while all others move on.
 */
export class SpecTracker {
  /** Undefined for a contract that is not deployed, or declares nothing. */
  private specs = new Map<string, ImportedSpec | undefined>();
  private oldSpecs = new Map<string, ImportedSpec>();
  private codeChanges: CodeChanges;
  private readonly importing = new Map<string, Promise<Spec>>();

  constructor(private readonly options: SpecTrackerOptions) {
    this.codeChanges = new CodeChanges(options);
  }

  /**
   * Stored specs come first, since the cursor may be behind an upgrade and the chain has only the newest. Nobody was
   * following the upgrades of a contract that `previous` did not track, so that one is imported, as all are with `afresh`.
   */
  static async load(
    options: SpecTrackerOptions,
    contractIds: readonly string[],
    { previous, afresh = false }: { previous?: SpecTracker; afresh?: boolean } = {},
  ): Promise<SpecTracker> {
    const tracker = new SpecTracker(options);
    const specOf = async (id: string) => {
      if (afresh || (previous && !previous.specs.has(id))) return tracker.importIfAny(id);
      const isKnownToHaveNone = previous && !previous.specs.get(id);
      return (await tracker.stored(id)) ?? (isKnownToHaveNone ? undefined : tracker.importIfAny(id));
    };
    const limit = pLimit(IMPORTS_AT_ONCE);
    const loading = limit.map(new Set(contractIds), async (id) => [id, await specOf(id)] as const);
    tracker.specs = new Map(await loading.finally(() => limit.clearQueue()));
    tracker.codeChanges = previous?.codeChanges ?? tracker.codeChanges;
    return tracker;
  }

  get contracts(): ReadonlyMap<string, ImportedSpec | undefined> {
    return this.specs;
  }

  /** Imports a contract's spec the first time that it is asked for. Throws as `importSpec` does. */
  async get(contractId: string): Promise<Spec> {
    const known = this.specs.get(contractId)?.spec ?? this.importing.get(contractId);
    if (known) return known;
    const importing = this.import(contractId).then((imported) => {
      // A `refresh` that began later may have ended sooner.
      if (!this.specs.get(contractId)) this.specs.set(contractId, imported);
      return imported.spec;
    });
    this.importing.set(contractId, importing);
    return importing.finally(() => this.importing.delete(contractId));
  }

  /** Imports it again. After an upgrade, pass its ledger as `minLedger`: a lagging node still has the old code. */
  async refresh(contractId: string, options: { minLedger?: number; signal?: AbortSignal } = {}): Promise<Spec> {
    const imported = await this.import(contractId, options.signal, options.minLedger);
    this.specs.set(contractId, imported);
    return imported.spec;
  }

  /** Adds the events that tell of the contracts' upgrades. An asset has none. */
  withUpgrades(needs: SourceNeeds): SourceNeeds {
    const isAsset = (id: string) => "catalog" in (this.specs.get(id)?.spec ?? {});
    const contractIds = [...this.specs.keys()].filter((id) => !isAsset(id));
    if (contractIds.length === 0) return needs;
    const upgrades = { contractIds, names: ["executable_update"] };
    return { ...needs, events: [...needs.events, upgrades] };
  }

  /** The contracts whose specs this ledger makes out of date. */
  upgradedIn(slice: LedgerSlice): string[] {
    if (this.specs.size === 0) return [];
    const emitters = recordedEventsOf(slice)
      .filter(({ type }) => type === "system")
      .map(({ contractId }) => contractId);
    const isOutdated = (id: string) => this.specs.has(id) && slice.sequence > (this.specs.get(id)?.ledger ?? 0);
    return [...new Set(emitters)].filter(isOutdated);
  }

  /** The contracts whose code has changed by this ledger with no event. Each is given until it is acknowledged. */
  changedBy(ledger: number): Promise<string[]> {
    return this.codeChanges.after(ledger, this.specs);
  }

  acknowledge(contractIds: readonly string[]): void {
    for (const contractId of contractIds) this.codeChanges.acknowledge(contractId);
  }

  /** A copy in which the contract has the spec that it got in this ledger, or a later one. */
  async afterUpgrade(contractId: string, ledger: number): Promise<SpecTracker> {
    const next = new SpecTracker(this.options);
    next.specs = new Map(this.specs).set(contractId, await this.importIfAny(contractId, ledger));
    next.oldSpecs = new Map(this.oldSpecs);
    next.codeChanges = this.codeChanges;
    return next;
  }

  get hasOldSpecs(): boolean {
    return this.oldSpecs.size > 0;
  }

  oldSpec(contractId: string, reader: string): ImportedSpec | undefined {
    return this.oldSpecs.get(oldKey(contractId, reader));
  }

  /** Without a spec, the reader moves on to the contract's present one. */
  keepOldSpec(contractId: string, reader: string, spec: ImportedSpec | undefined): void {
    if (spec) this.oldSpecs.set(oldKey(contractId, reader), spec);
    else this.oldSpecs.delete(oldKey(contractId, reader));
  }

  async restoreOldSpec(contractId: string, reader: string): Promise<void> {
    this.keepOldSpec(contractId, reader, await this.stored(oldKey(contractId, reader)));
  }

  /** Writes what has changed since `previous`. A reader that is gone may return, so only `readers` lose old specs. */
  async save(store: SpecStore, previous: SpecTracker | undefined, readers: readonly string[]): Promise<void> {
    for (const [key, spec] of [...this.specs, ...this.oldSpecs]) {
      const before = previous?.specs.get(key) ?? previous?.oldSpecs.get(key);
      if (spec && spec.ledger !== before?.ledger) await store.put(key, spec);
    }
    for (const key of previous?.oldSpecs.keys() ?? []) {
      if (!this.oldSpecs.has(key) && readers.some((reader) => key.endsWith(`:${reader}`))) await store.remove(key);
    }
  }

  private async stored(key: string): Promise<ImportedSpec | undefined> {
    const stored = await this.options.store?.get(key);
    return stored && { ...stored, spec: await loadSpec(stored.input) };
  }

  private async importIfAny(contractId: string, minLedger?: number): Promise<ImportedSpec | undefined> {
    const { network, logger, signal } = this.options;
    return this.import(contractId, signal, minLedger).catch((error: unknown) => {
      // An asset emits events whether or not its contract was ever deployed.
      if (!(error instanceof SiderealError && ["not_found", "no_spec"].includes(error.code))) throw error;
      logger?.warn({ network, contractId }, `${error.message}. It is read with the catalogs alone`);
      return undefined;
    });
  }

  private async import(contractId: string, signal?: AbortSignal, minLedger?: number): Promise<ImportedSpec> {
    const { client, importer } = this.options;
    if (importer) return importer(contractId, signal, minLedger);
    // A scan that names no contract should not wait for zod to load.
    const { importSpec } = await import("./imports/import-spec.js");
    return importSpec(client, contractId, signal, minLedger);
  }
}
