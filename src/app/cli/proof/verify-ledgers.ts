import { type Command, Option } from "commander";
import { InputError, SiderealError } from "../../../base/errors.js";
import { openExport } from "../../../chain/exports/open-export.js";
import { SharedHistory } from "../../../chain/feed/shared-history.js";
import { FIRST_LEDGER } from "../../../chain/ledger/history.js";
import { firstLedgerAtOrAfter } from "../../../chain/ledger/search.js";
import type { LedgerStamp } from "../../../chain/ledger/views.js";
import { SorobanRpcClient } from "../../../chain/rpc/client.js";
import { importSpec } from "../../../decode/specs/imports/import-spec.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import { Evidence } from "../../../verify/anchors/basis.js";
import { byOperator, type WorkerTerms } from "../../../verify/anchors/log.js";
import { PinnedHistory } from "../../../verify/verdicts/pinned-history.js";
import { verifyWindows, type WindowReport } from "../../../verify/verdicts/verify-windows.js";
import type { WindowVerdict } from "../../../verify/verdicts/window-verdict.js";
import { checkRange } from "../../../watch/scan/scan-options.js";
import { warnOfRateLimit } from "../../../watch/scan/scan-source.js";
import { checkTerms } from "../../../workers/definition/check-worker.js";
import { withBuilder } from "../../../workers/definition/registration.js";
import { createRevision, defers, type Revision, targetOf } from "../../../workers/definition/revision.js";
import { revisionsOf, type Worker } from "../../../workers/definition/worker-schema.js";
import { RpcEvents } from "../../../workers/events/rpc-events.js";
import { kindOf } from "../../../workers/triggers/kinds.js";
import { configOption } from "../config-option.js";
import {
  addLedgerInput,
  type LedgerInput,
  type LedgerInputOptions,
  openEndpoints,
  openLedgerInput,
  repeatable,
  stderrLogger,
} from "../ledger-input.js";
import { type Format, formatOption } from "../output/printer.js";
import { openProgress } from "../output/progress.js";
import { say } from "../output/say.js";
import { type CheckedLog, checkAnchors } from "./check-anchors.js";
import { chosenNetworks, chosenWorkers } from "./config-workers.js";
import { manifestOption, type Terms } from "./terms.js";
import { formatInstant, parseSince, type Since } from "./time-flags.js";

export interface VerifyFlags extends LedgerInputOptions {
  config: string;
  manifest?: string;
  worker?: string[];
  since?: Since;
  format?: Format;
}

export function addVerifyFlags(command: Command): Command {
  const since = new Option("--since <time>", "start this long before the last ledger (90d, 12h), or at a date");
  return addLedgerInput(command)
    .addOption(since.argParser(parseSince).conflicts("from"))
    .addOption(manifestOption("an operator's manifest, read as data").conflicts("config"))
    .addOption(configOption())
    .option("--worker <id>", "only this worker; repeat it for more", repeatable)
    .addOption(formatOption());
}

async function openConfigured(settings: Terms["networks"][string], flags: VerifyFlags): Promise<LedgerInput> {
  const { passphrase: networkPassphrase, rpc: endpoints = [], archive } = settings;
  const paths = archive === undefined ? [] : [archive];
  if (endpoints.length === 0) return openLedgerInput(paths, { ...flags, network: networkPassphrase });
  checkRange(flags);
  const client = new SorobanRpcClient({ endpoints, networkPassphrase, onRateLimit: warnOfRateLimit(stderrLogger) });
  const reader = archive === undefined ? undefined : await openExport(paths, { networkPassphrase });
  return openEndpoints(client, reader, flags);
}

/** Each network that has a chosen worker, with its ledgers: those named on the command line, or else the config's. */
async function* networksToVerify(terms: Terms, paths: string[], flags: VerifyFlags) {
  const networks = chosenNetworks(terms, flags);
  const candidates = terms.workers.filter(({ network }) => networks.has(network));
  const workers = chosenWorkers(candidates, flags.worker ?? [], terms.name);
  let parts = [...networks]
    .map(([network, settings]) => ({ network, settings, workers: workers.filter((one) => one.network === network) }))
    .filter((part) => part.workers.length > 0);

  let given: LedgerInput | undefined;
  if (paths.length > 0 || flags.rpc) {
    given = await openLedgerInput(paths, {
      ...flags,
      network: parts.length === 1 ? parts[0]?.settings.passphrase : undefined,
    });
    const { networkPassphrase } = given;
    const others = parts.filter(({ settings }) => settings.passphrase !== networkPassphrase);
    parts = parts.filter((part) => !others.includes(part));
    if (parts.length === 0) throw new InputError("wrong_network", `No worker is on the network "${networkPassphrase}"`);
    for (const { network } of others)
      say(`The workers on ${network} are left out: these ledgers are another network's.`);
  } else if (parts.length > 1 && (flags.from ?? flags.to) !== undefined) {
    throw new InputError("invalid_usage", "A ledger number belongs to one network", {
      hint: "Choose it with --network.",
    });
  }
  for (const part of parts) yield { ...part, input: given ?? (await openConfigured(part.settings, flags)) };
}

/** A definition that nobody registered is taken to have stood, as it is now, for the whole range. An RPC
 * supplies the types that registration would have. */
async function unregisteredRevisions(worker: Worker, from: number, input: LedgerInput): Promise<Revision[]> {
  if (worker.activeFrom === undefined) {
    say(`${worker.id}: it has no revisions and no activeFrom, so it is taken to start at ledger ${from}.`);
  }
  const { activeFrom = from, activeUntil } = worker;
  const { client, history, networkPassphrase } = input;
  if (!client) return revisionsOf(worker, activeFrom);
  const specOf = async (contractId: string) => (await importSpec(client, contractId)).spec;
  const terms = await checkTerms(
    { ...worker, role: "verify" },
    { networkPassphrase, tip: await history.stamp(from), specOf },
  );
  return [createRevision(worker.id, { ...terms, activeFrom, activeUntil })];
}

/** A worker's revisions are those that it lists, or else the store's. */
async function revisionsFor(
  terms: Terms,
  network: string,
  workers: readonly Worker[],
  from: number,
  input: LedgerInput,
) {
  const needsStore = workers.some(({ revisions }) => !revisions);
  const records = needsStore ? await terms.withStore((store) => new SqlWorkerStore(store).workers(network)) : [];
  const registered = new Map(records?.map(({ workerId, revisions }) => [workerId, revisions]));
  const found: { workerId: string; revisions: readonly Revision[] }[] = [];
  for (const worker of workers) {
    const known = worker.revisions ? revisionsOf(worker) : registered.get(worker.id);
    const revisions = known ? withBuilder(known, worker) : await unregisteredRevisions(worker, from, input);
    found.push({ workerId: worker.id, revisions });
  }
  return found;
}

/** With no `--to`, an export whose newest ledgers cannot be decoded is judged as far as it can be read. */
async function lastLedger({ history, span }: LedgerInput, { to }: VerifyFlags): Promise<LedgerStamp> {
  try {
    return await history.stamp(span.to);
  } catch (error) {
    if (to !== undefined || !(error instanceof SiderealError && error.code === "ledger_undecodable")) throw error;
    const { latest } = await history.bounds();
    if (latest.sequence < span.from || latest.sequence >= span.to) throw error;
    say(`The ledgers after ${latest.sequence} are left out. ${error.message}`);
    return latest;
  }
}

async function firstLedger(history: SharedHistory, { span }: LedgerInput, last: LedgerStamp, since: Since | undefined) {
  if (!since) return span.from;
  const unixMs = "agoMs" in since ? last.closeTime * 1000 - since.agoMs : since.atMs;
  const { oldest } = await history.bounds(undefined, Math.ceil(unixMs / 1000));
  const oldestMs = oldest.closeTime * 1000;
  if (oldestMs > unixMs && oldest.sequence > FIRST_LEDGER) {
    const start = `ledger ${oldest.sequence}, which closed at ${formatInstant(oldestMs)}`;
    say(`The source does not reach back as far as --since: it starts with ${start}. Earlier windows are not judged.`);
  }
  if (oldestMs >= unixMs) return oldest.sequence;
  const found = await firstLedgerAtOrAfter(history, unixMs);
  if (found) return found.sequence;
  throw new InputError("invalid_usage", `--since is after ledger ${last.sequence}, the last one to read`);
}

function explain(id: string, revisions: readonly Revision[], report: WindowReport): void {
  const { checkpoint, gaps, problems, unseenBefore } = report;
  const activeFrom = revisions[0]?.activeFrom ?? 0;
  if (activeFrom > checkpoint.book.through.sequence) say(`${id}: it starts only at ledger ${activeFrom}.`);
  if (checkpoint.assumedFrom !== undefined) {
    say(`${id}: active since ledger ${activeFrom}, and assumed to have owed nothing before ${checkpoint.assumedFrom}.`);
  }
  if (unseenBefore !== undefined) {
    say(`${id}: windows queued before ledger ${unseenBefore} are not judged, even if they came due later.`);
  }
  const { waiting = [] } = checkpoint.book;
  if (waiting[0]?.dueMs !== undefined) {
    say(`${id}: windows that are not due yet: ${waiting.length}, the first at ${formatInstant(waiting[0].dueMs)}.`);
  }
  const unseen = revisions.find(({ trigger }) => !kindOf(trigger).verifiable)?.trigger.kind;
  if (unseen) say(`${id}: a ${unseen}'s windows are unverifiable, since simulation has no history.`);
  for (const { from, to, reason } of gaps) say(`${id}: cannot read ledgers ${from} to ${to}. ${reason}`);
  const trouble = revisions.some(defers) ? "cannot make use of an event" : "cannot rebuild its arguments";
  for (const problem of problems) say(`${id}: ${trouble}. ${problem}`);
}

/** Each operator of these workers, with what its log and the chain show. */
async function checkOperators(
  terms: Terms,
  network: string,
  judged: readonly WorkerTerms[],
  from: number,
  input: LedgerInput,
) {
  const groups = byOperator(judged);
  const logs = new Map<string, CheckedLog>();
  for (const [operator, workers] of groups) {
    logs.set(operator, await checkAnchors(terms, { network, operator, workers }, input));
  }
  const operators = new Map<string, { evidence: Evidence; workerIds: Set<string> }>();
  for (const [operator, evidence] of Evidence.ofOperators(logs, judged, () => from)) {
    operators.set(operator, { evidence, workerIds: new Set(groups.get(operator)?.map(({ workerId }) => workerId)) });
  }
  return operators;
}

/** Judges workers from ledgers, network by network. What a reader should know goes to stderr. */
export async function verifyFromLedgers(terms: Terms, paths: string[], flags: VerifyFlags) {
  const results = [];
  for await (const { network, workers, input } of networksToVerify(terms, paths, flags)) {
    const through = await lastLedger(input, flags);
    const history = new SharedHistory(new PinnedHistory(input.history, through));
    history.watch(workers.map(targetOf));
    const from = await firstLedger(history, input, through, flags.since);
    const feed = input.client && new RpcEvents(input.client, input.archive);
    const judged = await revisionsFor(terms, network, workers, from, input);
    // Before any ledger is judged, so that a forgery is refused at once.
    const operators = await checkOperators(terms, network, judged, from, input);
    const length = through.sequence - from + 1;
    const progress = openProgress({ total: length * workers.length });
    const verdicts: WindowVerdict[][] = [];
    for (const [index, { workerId, revisions }] of judged.entries()) {
      const report = await verifyWindows({
        revisions,
        history,
        from,
        to: through.sequence,
        events: feed?.find.bind(feed),
        onStep: ({ sequence }) => progress.update(index * length + sequence - from + 1, workerId),
      }).finally(() => progress.clear());
      explain(workerId, revisions, report);
      verdicts.push(report.verdicts);
    }
    results.push({ network, operators, from, through, verdicts: verdicts.flat() });
  }
  return results;
}
