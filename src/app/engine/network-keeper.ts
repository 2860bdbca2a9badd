import type { LedgerStamp } from "../../chain/ledger/views.js";
import { SqlKeepAliveStore } from "../../store/workers/keep-alive-store.js";
import { DEFAULT_VALID_FOR_LEDGERS } from "../../submit/sending/flight.js";
import { DEFAULT_LATENCY_BOUND_LEDGERS } from "../../workers/definition/revision.js";
import type { Worker } from "../../workers/definition/worker-schema.js";
import { keepTermsOf } from "../../workers/forecast/keeping.js";
import { scheduleOf } from "../../workers/triggers/time.js";
import { ContractKeeper } from "../../workers/upkeep/contract-keeper.js";
import { longestPeriod, paidFor } from "../../workers/upkeep/periods.js";
import type { BackstopConfig } from "../config/config-schema.js";
import type { NetworkContext } from "./context.js";
import type { NetworkWorkers } from "./workers/network-workers.js";

/** Twice what a transaction with the usual bound can hold its account for. */
const QUIET_MS = 60_000;

/** A network's `keepAlive`, which takes an account only after the calls and the anchors of a ledger have theirs. */
export function networkKeeper(
  context: NetworkContext,
  workers: NetworkWorkers,
  backstops: () => readonly BackstopConfig[],
): ContractKeeper {
  const { settings, database } = context;
  const signer = context.signers.get(context.network);
  const self = signer ? [signer.publicKey] : [];
  const listed = settings.channels ?? [];
  const isAccountSpare = listed.length > 0 && !self.some((account) => listed.includes(account));
  const paid = () =>
    paidFor(
      workers.registered.map(({ worker }) => worker),
      backstops(),
    );
  // Nothing foretells an event, a computation or another operator's miss.
  const mayComeDue = ({ id, role, trigger }: Worker, { closeTime }: LedgerStamp) => {
    const dueMs = role === "run" && scheduleOf(trigger) ? workers.runner.workerStatus(id)?.nextDueMs : undefined;
    return dueMs === undefined || dueMs <= closeTime * 1000 + QUIET_MS;
  };
  // A call that waits for a slice keeps at least half of its latency bound.
  const ledgersToHold = (tip: LedgerStamp) =>
    paid()
      .filter((worker) => !isAccountSpare && mayComeDue(worker, tip))
      .map(({ latencyBoundLedgers = DEFAULT_LATENCY_BOUND_LEDGERS }) =>
        Math.max(1, Math.floor(latencyBoundLedgers / 2)),
      )
      .reduce((least, ledgers) => Math.min(least, ledgers), DEFAULT_VALID_FOR_LEDGERS);
  return new ContractKeeper({
    ...context,
    signer,
    store: new SqlKeepAliveStore(database),
    contracts: keepTermsOf(settings),
    lowBalanceStroops: settings.lowBalanceStroops,
    accounts: () => (isAccountSpare ? self : [...self, ...(workers.channels?.accounts() ?? [])]),
    async mayTakeAccount(tip) {
      const isAnchoring = (workers.anchors.keeper?.doneThrough ?? tip) < tip;
      return !isAnchoring && (isAccountSpare || (await workers.anchors.mayTakeAccount(tip)));
    },
    ledgersToHold,
    periodMs: (contractId, tip) => longestPeriod(paid(), contractId, tip),
    onFreed: () => workers.runner.wake(),
  });
}
