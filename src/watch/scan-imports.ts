import type { LedgerSlice } from "../chain/ledger/views.js";
import { tryParseAddress } from "../chain/xdr/address.js";
import { SiderealError } from "../errors.js";
import type { Logger } from "../logger.js";
import type { EntryClient } from "./decode/specs/import-spec.js";
import type { SpecInput } from "./decode/specs/load-spec.js";
import type { SourceNeeds } from "./decode/subscription.js";
import type { Selection } from "./scan-selection.js";

/** The specs of the contracts that a scan names, kept up with their upgrades. A scan with its own specs has none. */
export class ContractImports {
  private readonly contractIds: string[];
  private readonly inputs = new Map<string, SpecInput>();
  /** The ledger as of which each was imported. */
  private readonly importedAt = new Map<string, number>();
  /** Upgrades whose spec has yet to be imported, with their ledgers. */
  private readonly upgrades = new Map<string, number>();

  constructor(
    private readonly base: Selection,
    private readonly context: { client: EntryClient; logger: Logger; signal?: AbortSignal },
  ) {
    const named = base.specs ? [] : (base.select?.addresses ?? []);
    this.contractIds = [...new Set(named)].filter((address) => tryParseAddress(address)?.kind === "contract");
  }

  get selection(): Selection {
    return { ...this.base, contractSpecs: this.inputs };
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
    for (const { type, contractId } of slice.events) {
      if (type !== "system" || !this.contractIds.includes(contractId)) continue;
      if (slice.sequence > (this.importedAt.get(contractId) ?? 0)) this.upgrades.set(contractId, slice.sequence);
    }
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
    const { importSpec } = await import("./decode/specs/import-spec.js");
    try {
      const { input, ledger } = await importSpec(client, contractId, signal, minLedger);
      this.inputs.set(contractId, input);
      this.importedAt.set(contractId, ledger);
    } catch (error) {
      // An asset emits events whether or not its contract was ever deployed.
      if (!(error instanceof SiderealError && ["not_found", "no_spec"].includes(error.code))) throw error;
      this.inputs.delete(contractId);
      logger.warn({ contractId }, `${error.message}. It is read with the catalogs alone`);
    }
  }
}
