import { type Clock, pause } from "../../base/clock.js";
import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { LedgerSources } from "../../chain/feed/archive/older-ledgers.js";
import type { SourceBatch } from "../../chain/feed/batch.js";
import { followLedgers, isRetried } from "../../chain/feed/follow-ledgers.js";
import type { SourceNeeds } from "../../chain/feed/needs.js";
import type { GapPolicy } from "../../chain/feed/span-reader.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { RpcError } from "../../chain/rpc/rpc-error.js";
import type { Wake } from "../../chain/rpc/tip/doze.js";
import type { TipWatcher } from "../../chain/rpc/tip/tip.js";
import type { Notify } from "../../notify/notice.js";
import { takeLandmarks } from "./landmarks.js";
import type { SourceLease, SourceProblem, SourceRecord, SourceStore } from "./source-store.js";

export interface ReaderOptions extends LedgerSources {
  /** The network's name in the config. */
  readonly network: string;
  readonly tip: TipWatcher;
  readonly store: SourceStore;
  readonly needs: () => SourceNeeds;
  /** When ledgers are next needed as soon as they close. Default: now. */
  readonly wake?: () => Wake;
  /**
   * Stores what the batch gives, in one transaction with `SourceStore.advance`. If it takes only a first part, it
   * returns the last ledger of that, and the rest is fetched again.
   */
  readonly commit: (batch: SourceBatch, lease: SourceLease) => Promise<number | void>;
  readonly notify?: Notify;
  /** Default `continue`. */
  readonly onGap?: GapPolicy;
  readonly hooks?: { gap?(span: LedgerSpan): void };
  readonly clock: Clock;
  readonly logger: Logger;
}

const RETRY_MS = { degraded: 500, halted: 30_000 };
/** A gap is over in an instant, and must show for long enough to be scraped and seen. */
const GAP_SHOWN_MS = 300_000;

export function problemOf(error: unknown): SourceProblem {
  // Anything else comes from the store, whose drivers throw their own errors.
  if (!(error instanceof SiderealError))
    return { severity: "degraded", code: "store_unavailable", message: messageOf(error) };
  const message = error.hint ? `${error.message}. ${error.hint}` : error.message;
  // It is retryable so that workers wait as in an outage, but only someone who changes the store or the URL mends it.
  const isOtherChain = error instanceof RpcError && error.code === "network_reset";
  return { severity: isRetried(error) && !isOtherChain ? "degraded" : "halted", code: error.code, message };
}

/** A repeat is dropped by its id. */
export async function announceHalt(options: ReaderOptions, cursor: number, { code, message }: SourceProblem) {
  const { network, notify, logger } = options;
  await notify?.({
    id: `source.halted:${network}:${cursor}:${code}`,
    type: "source.halted",
    message: `${network} has halted after ledger ${cursor}: ${message}`,
    data: { network, cursor, code },
  }).catch((error: unknown) => logger.warn({ network, error: messageOf(error) }, "Cannot store a notice yet"));
}

/** Throws unless the endpoints serve the network whose ledgers the stored cursor counts. */
export async function assertStoredNetwork(record: SourceRecord, client: SorobanRpcClient, signal?: AbortSignal) {
  const served = await client.networkPassphrase(signal);
  if (served === record.passphrase) return;
  const message = `The store follows "${record.passphrase}" as ${record.network}, and the endpoints serve "${served}"`;
  throw new InputError("wrong_network", message, { hint: "Use another store, or another name for this network." });
}

/** Moves ledgers from the nodes to `commit`, from the stored cursor on, for whoever holds the lease. */
export class SourceReader {
  /** The last ledger that this process committed. */
  cursor = 0;
  /** The ledger that it waits for. Undefined while it stores a batch, or does not run. */
  fetching: number | undefined;
  private trouble: SourceProblem | undefined;
  private lastGap: { readonly problem: SourceProblem; readonly until: number } | undefined;

  constructor(private readonly options: ReaderOptions) {}

  get problem(): SourceProblem | undefined {
    return (
      this.trouble ?? (this.lastGap && this.options.clock.now() < this.lastGap.until ? this.lastGap.problem : undefined)
    );
  }

  /** Ends when the signal aborts, and never throws. */
  async run(lease: SourceLease, signal: AbortSignal): Promise<void> {
    this.trouble = undefined;
    while (!signal.aborted) {
      try {
        await this.follow(lease, signal);
      } catch (error) {
        this.fetching = undefined;
        if (signal.aborted) return;
        const problem = problemOf(error);
        // A pause or a handover, which the next renewal will show.
        if (problem.code !== "source_fenced") await this.report(problem);
        await pause(this.options.clock, RETRY_MS[problem.severity], signal);
      }
    }
  }

  private async follow(lease: SourceLease, signal: AbortSignal): Promise<void> {
    const { network, client, tip, store, needs, archive, onGap = "continue", clock, logger, hooks } = this.options;
    // After a failed commit only the store knows whether it went through.
    const record = await store.get(network);
    if (!record) throw new SiderealError("source_unknown", `The store has lost the cursor of ${network}`);
    this.cursor = record.cursor;
    await assertStoredNetwork(record, client, signal);
    if (!record.landmarks) await takeLandmarks(this.options, record.cursor, signal);
    if (this.trouble?.severity === "degraded" && record.cursor >= (tip.latest?.sequence ?? 0)) this.trouble = undefined;
    const onTrouble = (error?: SiderealError) => {
      this.trouble = error && problemOf(error);
    };
    const from = record.cursor + 1;
    const options = { client, tip, needs, from, resuming: true, archive, onGap, onTrouble, clock, logger, signal };
    this.fetching = from;
    for await (const batch of followLedgers({ ...options, wake: this.options.wake })) {
      this.fetching = undefined;
      signal.throwIfAborted();
      if (batch.gap) await this.announce(batch.gap);
      this.cursor = (await this.options.commit(batch, lease)) ?? batch.through;
      this.trouble = undefined;
      if (batch.gap) hooks?.gap?.(batch.gap);
      if (this.cursor < batch.through) return;
      this.fetching = this.cursor + 1;
    }
  }

  /** Before the commit, so that a crash can repeat the notice but never lose it. */
  private async announce({ from, to }: LedgerSpan): Promise<void> {
    const { network, notify, clock } = this.options;
    const message = `Ledgers ${from} to ${to} of ${network} were skipped: the endpoints no longer have them`;
    await notify?.({
      id: `source.gap:${network}:${from}-${to}`,
      type: "source.gap",
      message,
      data: { network, from, to },
    });
    this.lastGap = {
      problem: { severity: "degraded", code: "history_gap", message },
      until: clock.now() + GAP_SHOWN_MS,
    };
  }

  private async report(problem: SourceProblem): Promise<void> {
    const { network, logger } = this.options;
    const { severity, code } = problem;
    const fields = { network, cursor: this.cursor, code, error: problem.message };
    if (this.trouble?.code !== code)
      logger[severity === "halted" ? "error" : "warn"](fields, `The source is ${severity}`);
    this.trouble = problem;
    if (severity === "halted") await announceHalt(this.options, this.cursor, problem);
  }
}
