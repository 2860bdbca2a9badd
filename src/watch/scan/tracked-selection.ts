import { SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { SourceNeeds } from "../../chain/feed/needs.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { tryParseAddress } from "../../chain/xdr/address.js";
import type { EntryClient } from "../../decode/specs/imports/import-spec.js";
import { SpecTracker } from "../../decode/specs/spec-tracker.js";
import type { Selection } from "./scan-selection.js";

/**
 * A scan's selection with the tracked specs of the contracts that it names, unless it has specs of its own.
 * A scan cannot read a ledger twice, so an upgrade that cannot be imported is tried again while it reads on.
 */
export class TrackedSelection {
  private specs: SpecTracker;
  /** Upgrades whose spec has yet to be imported, with their ledgers. */
  private readonly waiting = new Map<string, number>();

  constructor(
    private readonly base: Selection,
    private readonly context: { client: EntryClient; logger: Logger; signal?: AbortSignal },
  ) {
    this.specs = new SpecTracker(context);
  }

  get selection(): Selection {
    const inputs = [...this.specs.contracts].flatMap(([id, found]) => (found ? [[id, found.input] as const] : []));
    return { ...this.base, contractSpecs: new Map(inputs) };
  }

  async importAll(): Promise<void> {
    const named = this.base.specs ? [] : (this.base.select?.addresses ?? []);
    const contractIds = named.filter((address) => tryParseAddress(address)?.kind === "contract");
    this.specs = await SpecTracker.load(this.context, contractIds);
  }

  withUpgrades(needs: SourceNeeds): SourceNeeds {
    return this.specs.withUpgrades(needs);
  }

  /** Imports again what the ledger upgraded, and says whether `selection` changed. */
  followUpgrades(slice: LedgerSlice): Promise<boolean> {
    return this.follow(this.specs.upgradedIn(slice), slice.sequence);
  }

  /** The same for code that changed without an event, once `ledger` has been read. */
  async followChanges(ledger: number): Promise<boolean> {
    const changed = await this.specs.changedBy(ledger);
    this.specs.acknowledge(changed);
    return this.follow(changed, ledger);
  }

  private async follow(upgraded: readonly string[], upgradeLedger: number): Promise<boolean> {
    const before = this.specs;
    for (const contractId of upgraded) this.waiting.set(contractId, upgradeLedger);
    for (const [contractId, ledger] of this.waiting) {
      try {
        this.specs = await this.specs.afterUpgrade(contractId, ledger);
        this.waiting.delete(contractId);
      } catch (error) {
        if (!(error instanceof SiderealError && error.retryable)) throw error;
        this.context.logger.warn({ contractId }, `${error.message}. Its old spec is used until the next try`);
      }
    }
    return this.specs !== before;
  }
}
