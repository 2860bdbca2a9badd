import pLimit from "p-limit";
import type { Host, LedgerInfo, SimulateRequest, Simulation } from "../host.js";
import { applyTransactions } from "./apply.js";
import { buildCloseMeta } from "./close-meta.js";
import type { Tx } from "./envelope.js";
import { assertClosable } from "./header-value.js";
import type { ClosedLedger, History, LedgerSummary } from "./history.js";
import { type Admission, TransactionQueue } from "./queue.js";
import { putFixedSettings } from "./settings/fixed-settings.js";
import { BASE_FEE, LEDGER_SECONDS, NETWORK_SETTINGS } from "./settings/settings.js";
import { LedgerState, Overlay } from "./state.js";

/** The state of the whole network, which a test may change at any time. */
export interface Conditions {
  /** The least bid for each operation that lands, in stroops. Lower bids wait, and are dropped after four ledgers. */
  surgeFee?: number;
  /** Multiplies the rent rate, in simulations and in ledgers. */
  rentFactor?: number;
  /** The protocol that the next ledgers state, and whose headers they have. Default: the host's. */
  protocolVersion?: number;
}

export interface CloseOptions {
  /** Chain time since the last ledger. Default 5. From protocol 30 it may be 0. */
  seconds?: number;
  /** Close it as validators do when its transaction set never reached them. What is queued waits. */
  emptyTxSet?: boolean;
}

type SimulationOptions = Pick<SimulateRequest, "source" | "operation"> &
  Partial<Pick<SimulateRequest, "sorobanData" | "authMode" | "instructionLeeway" | "useUpgradedAuth">>;

/** The network behind a sandbox's nodes: its state, its queue and its ledgers. */
export class Chain {
  readonly state = new LedgerState();
  readonly queue = new TransactionQueue();
  readonly conditions: Conditions = {};
  readonly listeners = new Set<(ledger: ClosedLedger) => void>();
  /** Runs work after all that was asked for before it, so that the host is asked one thing at a time. */
  readonly inTurn = pLimit(1);
  private closeTimeMs = 0;

  constructor(
    readonly host: Host,
    readonly history: History,
    /** Whether its ledgers keep diagnostic events. */
    private readonly diagnostics: boolean,
  ) {
    this.setUp((state) => putFixedSettings(state, host));
  }

  get passphrase(): string {
    return this.history.passphrase;
  }

  get tip(): ClosedLedger {
    return this.history.at(this.history.latest);
  }

  /** The least bid for each operation that lands, in stroops. */
  get feeRate(): number {
    return Math.max(Number(BASE_FEE), Math.ceil(this.conditions.surgeFee ?? 0));
  }

  info({ sequence, closeTime }: Omit<LedgerSummary, "hash"> = this.tip): LedgerInfo {
    const rentFactor = this.conditions.rentFactor ?? 1;
    return { ...NETWORK_SETTINGS, sequence, closeTime, networkPassphrase: this.passphrase, rentFactor };
  }

  /** Changes state outside any ledger. Nothing is kept if `change` throws. */
  setUp<T>(change: (state: Overlay) => T): T {
    const overlay = new Overlay(this.state, this.history.latest);
    const result = change(overlay);
    this.state.commit(overlay.changes);
    return result;
  }

  /** Runs an operation on the state as of a ledger, by default the latest. */
  simulate(options: SimulationOptions, at?: LedgerSummary): Promise<Simulation> {
    return this.inTurn(() => {
      const ledger = this.info(at);
      const hasAuth = options.operation.type === "invokeHostFunction" && options.operation.value.auth.length > 0;
      const { authMode = hasAuth ? "enforce" : "record", instructionLeeway = 0, useUpgradedAuth = false } = options;
      const state = this.state.asOf(ledger.sequence);
      return this.host.simulate({ ...options, authMode, instructionLeeway, useUpgradedAuth, ledger, state });
    });
  }

  /** With `discard`, the transaction gets its answer but never reaches the network. */
  submit(tx: Tx, discard = false): Promise<Admission> {
    return this.inTurn(async () => {
      const { soroban } = tx;
      const nonRefundable = soroban?.data ? await this.host.nonRefundableFee(soroban.data, soroban.size) : 0n;
      const { sequence, closeTime } = this.tip;
      // Core wants a transaction to stay valid for two more ledgers.
      const moment = { sequence: sequence + 1, earliest: closeTime, latest: closeTime + 2 * LEDGER_SECONDS };
      const admission = this.queue.judge(tx, nonRefundable, this.state, moment);
      if (admission.status === "PENDING" && !discard) this.queue.add({ tx, nonRefundable: nonRefundable ?? 0n });
      return admission;
    });
  }

  close(count: number, { seconds, emptyTxSet }: Required<CloseOptions>): Promise<void> {
    return this.inTurn(async () => {
      for (let closed = 0; closed < count; closed++) {
        const previous = this.tip;
        await this.closeAt(previous.sequence + 1, previous.closeTime + seconds, previous, emptyTxSet);
      }
    });
  }

  async closeAt(sequence: number, closeTime: number, previous?: ClosedLedger, emptyTxSet = false): Promise<void> {
    const { host, diagnostics } = this;
    const { protocolVersion = host.protocolVersion } = this.conditions;
    const closeTimeMs = Math.max(closeTime * 1000, this.closeTimeMs + 1);
    const value = { protocolVersion, closeTime, closeTimeMs, previous, emptyTxSet };
    assertClosable(value);
    const rate = BigInt(this.feeRate);
    const moment = { sequence, earliest: closeTime, latest: closeTime };
    const chosen = emptyTxSet ? [] : this.queue.take(this.state, moment, rate);
    const ordered = chosen.toSorted((a, b) => Number(Boolean(a.tx.soroban)) - Number(Boolean(b.tx.soroban)));
    // Nodes go on answering from the last ledger's state while the host works.
    const state = new Overlay(this.state, sequence);
    const info = this.info({ sequence, closeTime });
    const txProcessing = await applyTransactions(ordered, { host, state, rate, diagnostics, ledger: info });
    const transactions = ordered.map(({ tx }) => tx);
    const meta = buildCloseMeta({ ...value, sequence, rate, transactions, txProcessing });
    this.closeTimeMs = closeTimeMs;
    this.state.commit(state.changes, sequence);
    const ledger = this.history.append(meta);
    // A surge is other people's traffic, which getFeeStats would have seen.
    if (rate > BASE_FEE) for (const fees of Object.values(ledger.fees)) fees.push(Number(rate));
    for (const listener of this.listeners) listener(ledger);
  }
}
