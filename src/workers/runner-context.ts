import type { Clock } from "../base/clock.js";
import type { Logger } from "../base/logger.js";
import type { SharedHistory } from "../chain/feed/shared-history.js";
import type { LedgerHistory } from "../chain/ledger/history.js";
import type { LedgerStamp } from "../chain/ledger/views.js";
import type { SorobanRpcClient } from "../chain/rpc/client.js";
import type { TipWatcher } from "../chain/rpc/tip/tip.js";
import type { SpecTracker } from "../decode/specs/spec-tracker.js";
import type { Notify } from "../notify/notice.js";
import type { Submitter } from "../submit/submitter.js";
import type { DelayReader } from "./events/delay-reader.js";
import type { Alerts } from "./firing/alerts.js";
import type { ClaimStore } from "./firing/claims.js";
import type { SubmissionReport } from "./firing/report.js";
import type { WorkerGuard } from "./guards/worker-guard.js";
import type { ExcuseProbe } from "./windows/excuses.js";
import type { OwedWindow } from "./windows/window.js";
import type { WorkerStore } from "./worker-store.js";

export interface RunnerOptions {
  /** The network's name in the config. */
  network: string;
  client: SorobanRpcClient;
  store: WorkerStore;
  claims: ClaimStore;
  excuses: ExcuseProbe;
  /** Without one, workers with `role: verify` are registered and nothing is fired. */
  submitter?: Submitter;
  /** The accounts to send from. Default: the operator's own. A function is asked at each claim. */
  channels?: readonly string[] | (() => readonly string[]);
  /** Needed by workers that have `guards`. */
  guard?: Pick<WorkerGuard, "check">;
  tip?: TipWatcher;
  /** Default: the client's, with no archive. Those who are given the same `SharedHistory` share its downloads. */
  history?: LedgerHistory;
  /** Has the events that the nodes have dropped. */
  archive?: LedgerHistory;
  specs?: Pick<SpecTracker, "get">;
  /** How long a claim is held without a journalled transaction. Default 30,000. */
  leaseMs?: number;
  /** The store may lack edits that took effect up to this ledger, so the operator's windows up to it are held. */
  unaccountedThrough?: () => number;
  notify?: Notify;
  onSubmission?: (report: SubmissionReport) => void;
  /** For each window that this process opens, other than an event's. */
  onWindow?: (window: OwedWindow) => void | Promise<void>;
  clock?: Clock;
  logger?: Logger;
}

/** The options with their defaults, as the runner's parts share them. */
export interface RunnerContext extends RunnerOptions {
  readonly tip: TipWatcher;
  readonly history: SharedHistory;
  readonly specs: Pick<SpecTracker, "get">;
  readonly leaseMs: number;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly alerts: Alerts;
  readonly reader: DelayReader;
  /** The highest ledger that the runner has been told of. */
  latest(): LedgerStamp;
}
