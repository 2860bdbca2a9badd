import { SiderealError } from "../../../base/errors.js";
import { inPieces } from "../../../base/in-pieces.js";
import type { EntryClient, StoredSpec } from "./import-spec.js";
import type { FetchedEntry } from "./import-step.js";

const LOOK_EVERY_LEDGERS = 60;
/** Matches wait while it looks. */
const LOOK_TIMEOUT_MS = 5_000;
const KEYS_PER_REQUEST = 200;

/** What is known of each contract's code. Undefined for one that was not deployed, or declared nothing. */
type KnownCode = ReadonlyMap<string, Pick<StoredSpec, "wasmHash" | "ledger"> | undefined>;

interface Sighting {
  readonly wasmHash: string;
  readonly ledger: number;
}

/**
 * Finds the contracts whose code changed with no `executable_update` event to tell of it: an external reference was
 * pointed elsewhere, the contract was deployed after watching began, or the event fell into a gap.
 */
export class CodeChanges {
  private nextLook: number | undefined;
  private readonly waiting = new Map<string, Sighting>();
  /** The code that each was last imported for, so that one which cannot be used is tried only once. */
  private readonly tried = new Map<string, string>();

  constructor(private readonly context: { client: EntryClient; signal?: AbortSignal }) {}

  /**
   * The contracts to import again once `ledger` has been read, until `acknowledge` is called for them. A node shows only its
   * newest state, so a change counts from the ledger at which it was seen.
   */
  async after(ledger: number, known: KnownCode): Promise<string[]> {
    this.nextLook ??= ledger + LOOK_EVERY_LEDGERS;
    if (ledger >= this.nextLook) {
      this.nextLook = ledger + LOOK_EVERY_LEDGERS;
      // An asset contract's code never changes.
      const ids = [...known].flatMap(([id, code]) => ((code && !code.wasmHash) || this.waiting.has(id) ? [] : id));
      await this.look(ids);
    }
    for (const [id, seen] of this.waiting) {
      const code = known.get(id);
      if (seen.wasmHash === code?.wasmHash) this.tried.delete(id);
      const outdated = known.has(id) && seen.ledger >= (code?.ledger ?? 0) && seen.wasmHash !== code?.wasmHash;
      if (!outdated || seen.wasmHash === this.tried.get(id)) this.waiting.delete(id);
    }
    return [...this.waiting].flatMap(([id, seen]) => (seen.ledger <= ledger ? id : []));
  }

  acknowledge(contractId: string): void {
    const seen = this.waiting.get(contractId);
    if (seen) this.tried.set(contractId, seen.wasmHash);
    this.waiting.delete(contractId);
  }

  private async look(contractIds: readonly string[]): Promise<void> {
    for (const piece of inPieces(contractIds, KEYS_PER_REQUEST)) {
      try {
        await this.lookAt(piece);
      } catch {
        // The source reports outages, and there will be another look.
        return this.context.signal?.throwIfAborted();
      }
    }
  }

  /** One request for the instances, and one more for the entries that external references point to. */
  private async lookAt(contractIds: readonly string[]): Promise<void> {
    const { codeFromEntries } = await import("./import-step.js");
    const { client, signal: stop } = this.context;
    const signal = AbortSignal.any([AbortSignal.timeout(LOOK_TIMEOUT_MS), ...(stop ? [stop] : [])]);
    const entries: FetchedEntry[] = [];
    const asked = new Set<string>();
    let ledger = 0;
    for (let open = contractIds; ; ) {
      const keys = new Set<string>();
      open = open.filter((id) => {
        try {
          const step = codeFromEntries(id, entries);
          if (step.status === "needs") return !asked.has(step.key) && keys.add(step.key);
          if (step.wasmHash) this.waiting.set(id, { wasmHash: step.wasmHash, ledger });
        } catch (error) {
          if (!(error instanceof SiderealError)) throw error;
        }
        return false;
      });
      if (keys.size === 0) return;
      for (const key of keys) asked.add(key);
      const answer = await client.getLedgerEntries([...keys], { signal, minLedger: ledger });
      ledger = answer.latestLedger;
      entries.push(...answer.entries);
    }
  }
}
