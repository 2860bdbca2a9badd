// What is exported here stays in every later release, so it is only what users need.

export { type BackfillOptions, type BackfillResult, BackfillRunner } from "./activity/backfill-runner.js";
export { activityMapper, type VerificationEvent } from "./activity/events.js";
export { FileCheckpointStore, FileVerdictSink } from "./activity/file-stores.js";
export { LiveVerifier } from "./activity/live-verifier.js";
export { InMemoryCheckpointStore, InMemoryVerdictSink } from "./activity/memory-stores.js";
export type { BackfillCheckpoint, CheckpointStore, VerdictSink } from "./activity/stores.js";
export { type ActivityVerdict, computeVerdict, type LedgerRange } from "./activity/verdict.js";
export type { ConfigInput } from "./app/config/config-schema.js";
export { defineConfig } from "./app/config/define-config.js";
export type { Components } from "./app/engine/components.js";
export { type Engine, type RunOptions, run } from "./app/engine/run.js";
export type { BackstopOutcome, Intervention } from "./backstop/decision.js";
export type { BackstopStats } from "./backstop/stats.js";
export {
  type BackstopSubscription,
  type LatencyTier,
  type RegisterBackstopResult,
  registerBackstop,
} from "./backstop/subscription.js";
export { type BackstopDeps, BackstopWatcher } from "./backstop/watcher.js";
export { InputError, SiderealError } from "./base/errors.js";
export type { Logger } from "./base/logger.js";
export { ExportReader } from "./chain/exports/export-reader.js";
export { openExport } from "./chain/exports/open-export.js";
export type { ExportObject, ExportSource } from "./chain/exports/source.js";
export { FileExportSource } from "./chain/exports/sources/file-source.js";
export { MemoryExportSource } from "./chain/exports/sources/memory-source.js";
export { RemoteExportSource } from "./chain/exports/sources/remote-source.js";
export { RpcHistory } from "./chain/feed/rpc-history.js";
export { type Endpoint, type RpcClientOptions, SorobanRpcClient } from "./chain/rpc/client.js";
export { mayBeInFlight } from "./chain/rpc/rpc-error.js";
export { toJson } from "./chain/xdr/json.js";
export type { ScError } from "./chain/xdr/scval-parts.generated.js";
export type { Value } from "./chain/xdr/value.js";
export type { Occurrence } from "./decode/occurrence.js";
export type { Selector } from "./decode/selector.js";
export { importSpec } from "./decode/specs/imports/import-spec.js";
export { specFromEntries } from "./decode/specs/imports/import-step.js";
export type { SpecInput } from "./decode/specs/spec-input.js";
export type { CallSchema, EventSchema } from "./decode/typing/catalog-types.js";
export type { TypedOccurrence, TypedSpec } from "./decode/typing/typed-occurrence.js";
export type { Message } from "./notify/outbox/message.js";
export {
  type Alert,
  DeliveryError,
  type DeliveryErrorOptions,
  type Sink,
  type SinkContext,
} from "./notify/sinks/sink.js";
export type { ArgBuilder, ChainState } from "./submit/call-definition.js";
export type { SubmitOutcome } from "./submit/call-result.js";
export {
  FeeCapExceededError,
  type FeeConfig,
  InvalidFeeConfigError,
  type ResolvedFee,
  resolveFee,
} from "./submit/fees/fees.js";
export type { Signer } from "./submit/signers/checked-signer.js";
export { OperatorSigner } from "./submit/signers/operator-signer.js";
export { TxSubmitter, type TxSubmitterOptions } from "./submit/tx-submitter.js";
export {
  DEFAULT_SCORE_CONFIG,
  type OperatorScore,
  SCORE_FORMULA_VERSION,
  type ScoreConfig,
  scoreOperator,
  type Verdict,
} from "./verify/scores/score.js";
export { toVerdicts } from "./verify/scores/scorecard.js";
export type { WindowCheckpoint } from "./verify/verdicts/verification.js";
export { verifyWindows, type WindowReport } from "./verify/verdicts/verify-windows.js";
export { fingerprintVerdicts, mergeVerdicts, type WindowVerdict } from "./verify/verdicts/window-verdict.js";
export { scan } from "./watch/scan/scan.js";
export type { ScanOptions } from "./watch/scan/scan-options.js";
export { type WatchedLedger, type WatchOptions, watch, watchLedgers } from "./watch/watch.js";
export type { WorkerDefinition } from "./workers/definition/definition.js";
export { parseWorker, revisionsOf } from "./workers/definition/worker-schema.js";
export {
  CircuitBreaker,
  type CircuitBreakerConfig,
  CircuitBreakerNotOpenError,
  type GuardTripRecord,
  type ReenableRecord,
} from "./workers/guards/circuit-breaker.js";
export {
  checkDeviation,
  checkPriceGuard,
  checkStaleness,
  type DeviationBound,
  type PriceGuardConfig,
  type PriceGuardVerdict,
  type PriceReading,
  type StalenessBound,
} from "./workers/guards/price-guard.js";
export type { ComputationTrigger } from "./workers/triggers/computation.js";
export type { EventTrigger } from "./workers/triggers/event.js";
export type { Trigger } from "./workers/triggers/kinds.js";
export { assertImplementedTrigger, TriggerNotImplementedError } from "./workers/triggers/kinds.js";
export type { AfterLastSchedule, CronSchedule, IntervalSchedule, Schedule } from "./workers/triggers/schedule.js";
export { dueTimes } from "./workers/triggers/schedule.js";
export type { TimeTrigger } from "./workers/triggers/time.js";
export type { Window } from "./workers/windows/window.js";
