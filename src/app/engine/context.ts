import type { EventEmitter } from "node:events";
import type { Intervention } from "../../backstop/decision.js";
import type { Clock } from "../../base/clock.js";
import type { Logger } from "../../base/logger.js";
import type { Supervisor } from "../../base/supervisor.js";
import type { LedgerHistory, LedgerSpan } from "../../chain/ledger/history.js";
import type { RpcCall, SorobanRpcClient } from "../../chain/rpc/client.js";
import type { TipWatcher } from "../../chain/rpc/tip/tip.js";
import type { DecodeProblem } from "../../decode/problems.js";
import type { Match } from "../../decode/subscription.js";
import type { Notice, Notify } from "../../notify/notice.js";
import type { Database } from "../../store/database/database.js";
import type { NetworkSigner } from "../../submit/signers/signer.js";
import type { WindowVerdict } from "../../verify/verdicts/window-verdict.js";
import type { SubmissionReport } from "../../workers/firing/report.js";
import type { NetworkConfig } from "../config/config-schema.js";
import type { Components } from "./components.js";
import type { LiveLists } from "./lists/live-lists.js";

/** What this process has done. Other replicas have their own. */
export interface EngineEvents {
  /** After the commit. */
  matches: [network: string, matches: readonly Match[]];
  problem: [network: string, problem: DecodeProblem];
  gap: [network: string, span: LedgerSpan];
  rpcCall: [network: string, call: RpcCall];
  /** The outbox has something new. */
  queued: [];
  /** What runs is behind what is stored. The loops that mend this would find it within a second anyway. */
  configOutdated: [];
  replayRequested: [];
  /** A backstop has reason to think that there is a newer manifest of this worker. */
  manifestOutdated: [workerId: string];
  delivery: [sink: string, outcome: "delivered" | "retry" | "dead", count: number];
  submission: [report: SubmissionReport];
  /** Each change: pending, decided, and once more when a missed window is settled. */
  verdict: [network: string, verdict: WindowVerdict, decidedBefore: boolean];
  intervention: [network: string, intervention: Intervention];
  trip: [network: string, workerId: string];
}

/** A claim has to last through a simulation and a failover, so it is this many times `leaseMs` long. */
export const LEASES_PER_CLAIM = 3;

/** What every part of one daemon shares. */
export interface EngineContext {
  readonly database: Database;
  readonly lists: LiveLists;
  readonly components: Components;
  readonly events: EventEmitter<EngineEvents>;
  readonly leaseMs: number;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly signal: AbortSignal;
  readonly supervisor: Supervisor;
  /** By network. One that has no key has none. */
  readonly signers: ReadonlyMap<string, NetworkSigner>;
}

/** What the parts of one network share. */
export interface NetworkContext extends EngineContext {
  readonly network: string;
  readonly settings: NetworkConfig;
  readonly client: SorobanRpcClient;
  readonly tip: TipWatcher;
  readonly history: LedgerHistory;
  readonly archive: LedgerHistory | undefined;
  readonly notify: Notify;
  /** Whether this daemon, or another on the store, has a sink of this name. */
  readonly hasSink: (name: string) => boolean;
  /** As `notify`, but as part of a transaction. Emit `queued` once that has committed. */
  readonly storeNotices: (transaction: Database, notices: readonly Notice[]) => Promise<void>;
}
