import { SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { SourceNeeds } from "../../chain/feed/needs.js";
import { recordedEventsOf } from "../../chain/ledger/recorded-events.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { tryParseAddress } from "../../chain/xdr/address.js";
import { CodeChanges } from "../../decode/specs/imports/code-changes.js";
import type { EntryClient, StoredSpec } from "../../decode/specs/imports/import-spec.js";
import type { Selection } from "./scan-selection.js";

/** The specs of the contracts that a scan names, kept up with their upgrades. A scan with its own specs has none. */
export class ContractImports {
  private readonly contractIds: string[];
  private readonly imported = new Map<string, StoredSpec | undefined>();
  private readonly changes: CodeChanges;
  /** Upgrades whose spec has yet to be imported, with their ledgers. */
  private readonly upgrades = new Map<string, number>();

  constructor(
    private readonly base: Selection,
    private readonly context: { client: EntryClient; logger: Logger; signal?: AbortSignal },
  ) {
    const named = base.specs ? [] : (base.select?.addresses ?? []);
    this.contractIds = [...new Set(named)].filter((address) => tryParseAddress(address)?.kind === "contract");
    this.changes = new CodeChanges(context);
  }

  get selection(): Selection {
    const inputs = [...this.imported].flatMap(([id, found]) => (found ? [[id, found.input] as const] : []));
    return { ...this.base, contractSpecs: new Map(inputs) };
  }

  async importAll(): Promise<void> {
    for (const contractId of this.contractIds) await this.importOne(contractId);
  }

  withUpgrades(needs: SourceNeeds): SourceNeeds {
    const { contractIds } = this;
    if (contractIds.length === 0) return needs;
    return { ...needs, events: [...needs.events, { contractIds, names: ["executable_update"] }] };
  }

  /** Imports again what the ledger upgraded, and says whether `selection` changed. */
  async followUpgrades(slice: LedgerSlice): Promise<boolean> {
    if (this.contractIds.length === 0) return false;
    for (const { type, contractId } of recordedEventsOf(slice)) {
      if (type !== "system" || !this.contractIds.includes(contractId)) continue;
      if (slice.sequence > (this.imported.get(contractId)?.ledger ?? 0)) this.upgrades.set(contractId, slice.sequence);
    }
    return this.importUpgraded();
  }

  /** The same for code that changed without an event, once `ledger` has been read. */
  async followChanges(ledger: number): Promise<boolean> {
    for (const contractId of await this.changes.after(ledger, this.imported)) {
      this.upgrades.set(contractId, ledger);
      this.changes.settle(contractId);
    }
    return this.importUpgraded();
  }

  private async importUpgraded(): Promise<boolean> {
    const waiting = this.upgrades.size;
    for (const [contractId, ledger] of this.upgrades) {
      try {
        await this.importOne(contractId, ledger);
        this.upgrades.delete(contractId);
      } catch (error) {
        if (!(error instanceof SiderealError && error.retryable)) throw error;
        this.context.logger.warn({ contractId }, `${error.message}. Its old spec is used until the next try`);
      }
    }
    return this.upgrades.size < waiting;
  }

  private async importOne(contractId: string, minLedger?: number): Promise<void> {
    const { client, logger, signal } = this.context;
    const { importSpec } = await import("../../decode/specs/imports/import-spec.js");
    try {
      this.imported.set(contractId, await importSpec(client, contractId, signal, minLedger));
    } catch (error) {
      // An asset emits events whether or not its contract was ever deployed.
      if (!(error instanceof SiderealError && ["not_found", "no_spec"].includes(error.code))) throw error;
      this.imported.set(contractId, undefined);
      logger.warn({ contractId }, `${error.message}. It is read with the catalogs alone`);
    }
  }
}
