import { readAnchor } from "../../../verify/anchors/anchor.js";
import { changesFor, type Log, refusedLog, type WorkerTerms, withWorkers } from "../../../verify/anchors/log.js";
import { type Trace, traceAnchors } from "../../../verify/anchors/trace.js";
import { logToPublish } from "../../manifest/write-manifest.js";
import type { LedgerInput } from "../ledger-input.js";
import type { Terms } from "./terms.js";

/** How far back an account's anchors are followed while they are not the manifest's. */
const MOST_NEWER = 20;

export interface CheckedLog {
  /** It says what the workers say. If the operator has published none, it is made up from them and has no anchors. */
  readonly log: Log;
  readonly trace: Trace;
}

/** Checks an operator's log against its workers and the chain. Throws `forged_manifest` if either contradicts it. */
export async function checkAnchors(
  terms: Terms,
  { network, operator, workers }: { network: string; operator: string; workers: readonly WorkerTerms[] },
  { client, history, networkPassphrase: passphrase, span }: LedgerInput,
): Promise<CheckedLog> {
  const owner = { network, operator, passphrase };
  // The store speaks only for the revisions that it has supplied.
  const isStored = terms.workers.some((worker) => worker.operator === operator && !worker.revisions);
  const published =
    terms.logs.find((log) => log.network === network && log.operator === operator) ??
    (isStored ? await terms.withStore((database) => logToPublish({ logs: [], database }, owner, workers)) : undefined);
  const log = { passphrase, operator, entries: published?.entries ?? [] };
  const account = client && (await readAnchor(client, operator, { minLedger: span.to }));
  const trace = await traceAnchors(log, published?.anchors ?? [], { history, account, mostNewer: MOST_NEWER });
  const [differing] = published ? changesFor(log, workers) : [];
  if (differing && differing.type !== "restart") {
    throw refusedLog(log, `it has other revisions for ${differing.worker} than the worker lists`);
  }
  // A manifest can leave out the anchors before one whose ledger is unreadable, and an export may have their time.
  const isLoose = !trace.reachesFirst && trace.restartedAt === undefined;
  const unlinkedAt = trace.unlinkedAt ?? (isLoose ? trace.anchors[0]?.ledger : undefined);
  return { log: withWorkers(log, workers), trace: { ...trace, unlinkedAt } };
}
