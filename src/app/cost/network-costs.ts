import { messageOf, SiderealError } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { RpcHistory } from "../../chain/feed/rpc-history.js";
import { SpecTracker } from "../../decode/specs/spec-tracker.js";
import type { Database } from "../../store/database/database.js";
import { SqlChannelStore } from "../../store/workers/channel-store.js";
import { choreSender } from "../../store/workers/chore-journal.js";
import { spendingOf } from "../../store/workers/spending.js";
import { SqlWorkerStore } from "../../store/workers/worker-store.js";
import { AccountReader } from "../../submit/channels/accounts.js";
import { InclusionBid } from "../../submit/fees/inclusion-bid.js";
import { looksLikeSecret } from "../../submit/signers/secret-scan.js";
import { checkContext } from "../../workers/definition/registration.js";
import { hashOf } from "../../workers/definition/revision.js";
import type { Worker } from "../../workers/definition/worker-schema.js";
import type { Stop } from "../../workers/firing/claims.js";
import { roughXlm } from "../../workers/forecast/fee-limits.js";
import { dailyRent, type KeepTerms, keepTermsOf, ledgersLeft } from "../../workers/forecast/keeping.js";
import { Surveyor } from "../../workers/forecast/survey.js";
import { readWorkRates, type WorkRates } from "../../workers/forecast/work-fee.js";
import { scheduleOf } from "../../workers/triggers/time.js";
import { paidFor } from "../../workers/upkeep/periods.js";
import { describeLife } from "../../workers/upkeep/troubles.js";
import type { NetworkConfig, Resources } from "../config/config-schema.js";
import { connect } from "../engine/connect.js";
import { type KeepAliveScene, outlookOf } from "../health/keep-alive-outlook.js";
import { DAY_MS } from "../health/notice-day.js";
import { duePerMonth } from "./call-rate.js";
import { accountFigures, type CostRow, costRow, type Figures, MONTH_DAYS } from "./cost-row.js";
import { fromHistory, HISTORY_DAYS } from "./from-history.js";
import { type Estimating, fromSimulation } from "./from-simulation.js";
import { ENDED, stopFor, whilePaused, withinLimits } from "./held-back.js";

export interface CostRequest {
  readonly network: string;
  readonly settings: NetworkConfig;
  readonly resources: Pick<Resources, "workers" | "backstops">;
  readonly database: Database | undefined;
  /** For a network whose config does not name it. */
  readonly operator: string | undefined;
}

type Scene = KeepAliveScene &
  Estimating & { readonly settings: NetworkConfig; readonly stops: ReadonlyMap<Worker, Stop | undefined> };

/** The account that a network's workers, or else its signer, say is the operator. */
export function namedOperator({
  settings,
  resources,
}: Pick<CostRequest, "settings" | "resources">): string | undefined {
  return resources.workers.find(({ role }) => role === "run")?.operator ?? settings.signer?.account;
}

const dayOf = ({ closeTime }: { closeTime: number }) => Math.floor((closeTime * 1000) / DAY_MS);

/** What is wrong with one worker or contract is that row's note. A node that is away fails the command. */
function asUnknown(error: unknown): Figures {
  if (!(error instanceof SiderealError) || error.retryable) throw error;
  const reason = messageOf(error);
  const withheld = "its arguments cannot be built, and the error is left out because it seems to hold a secret key";
  return { basis: "unknown", note: looksLikeSecret(reason) ? withheld : reason };
}

async function charges({ database, checking, operator }: Scene, sender: string, ledger = 0) {
  const days = database && (await spendingOf(database, sender, { day: dayOf(checking.tip) - HISTORY_DAYS, ledger }));
  return (days ?? []).filter((day) => day.operator === (operator ?? day.operator));
}

/** A backstop pays only for what the operator misses, which no schedule tells. */
function scheduledCalls({ role, trigger }: Worker, { checking }: Scene): number | undefined {
  const schedule = role === "run" ? scheduleOf(trigger) : undefined;
  return schedule && duePerMonth(schedule, checking.tip.closeTime * 1000);
}

/** Only calls under the worker's present terms count, so an edit that has not been run yet has no history. */
async function recorded(worker: Worker, scene: Scene): Promise<Figures | undefined> {
  const record = scene.database && (await new SqlWorkerStore(scene.database).record(worker.id));
  const terms = record?.revisions.at(-1);
  const callOf = (of: Pick<Worker, "targetContractId" | "functionName" | "trigger">) =>
    hashOf([of.targetContractId, of.functionName, of.trigger.kind, scheduleOf(of.trigger) ?? null]);
  if (!record || !terms || callOf(terms) !== callOf(worker)) return undefined;
  const days = await charges(scene, worker.id, terms.activeFrom);
  return fromHistory(days, dayOf(record.position.through), scheduledCalls(worker, scene));
}

async function workerFigures(worker: Worker, history: Figures | undefined, scene: Scene): Promise<Figures> {
  const stop = scene.stops.get(worker);
  if (stop === "ended") return ENDED;
  // A paused worker pays no rent, so it takes none from the rows after it.
  const estimating = stop ? { ...scene, rentCounted: new Set(scene.rentCounted) } : scene;
  const wanted = history ?? (await fromSimulation(worker, scheduledCalls(worker, scene), estimating).catch(asUnknown));
  const figures = withinLimits(worker, scene.settings, wanted);
  return stop ? whilePaused(worker, figures) : figures;
}

async function keepAliveFigures(terms: KeepTerms, scene: Scene): Promise<Figures> {
  const { contract, target, catchUp, isPaidAhead } = await outlookOf(terms, scene, scene.surveyor, scene.checking.tip);
  const isCalled = scene.workers.some(
    (worker) =>
      worker.targetContractId === terms.contractId && !scene.stops.get(worker) && scheduledCalls(worker, scene),
  );
  const keepsItself =
    isCalled && !isPaidAhead && contract.entries.every(({ toppedUp }) => toppedUp) && ledgersLeft(contract) > target;
  const life = describeLife(contract);
  if (keepsItself) return { basis: "estimate", stroopsPerMonth: 0, note: `${life}; its workers' calls pay its rent` };

  const entries = contract.entries.filter(({ key }) => !scene.rentCounted.has(key));
  for (const { key } of entries) scene.rentCounted.add(key);
  const rent = dailyRent({ ...contract, entries });
  const notes = [
    life,
    entries.length < contract.entries.length && "code that it shares is counted once",
    rent > terms.dailyFeeStroops && `its rent of ${roughXlm(rent)} a day is over its budget`,
  ];
  const stroopsPerMonth = MONTH_DAYS * Math.min(rent, terms.dailyFeeStroops);
  return { basis: "estimate", stroopsPerMonth, stroopsOnce: catchUp, note: notes.filter(Boolean).join("; ") };
}

async function anchorFigures(scene: Scene): Promise<Figures> {
  const { network, client, checking } = scene;
  const recent = (await charges(scene, choreSender("anchor", network))).filter(
    ({ day }) => day > dayOf(checking.tip) - MONTH_DAYS,
  );
  const stroopsPerCall = await new InclusionBid(client, "inclusionFee").at(checking.tip.sequence);
  const stroopsPerMonth = recent.reduce((sum, { stroops }) => sum + stroops, 0);
  if (recent.length > 0)
    return { basis: "history", stroopsPerCall, stroopsPerMonth, note: "the last 30 days' changes" };
  return { basis: "estimate", stroopsPerCall, stroopsPerMonth, note: "one is paid for only when workers change" };
}

/** A channel pays its own fees while it can and the operator after that, so they are one purse. */
async function accountRows(rows: readonly CostRow[], scene: Scene): Promise<CostRow[]> {
  const { network, settings, client, database, operator } = scene;
  const made = (await (database && new SqlChannelStore(database).list(network))) ?? [];
  const listed =
    settings.channels ?? made.filter((channel) => channel.operator === operator).map(({ account }) => account);
  const channels = [...new Set(listed)].filter((account) => account !== operator);
  const byPayer = new Map<string, CostRow[]>();
  for (const row of rows) if (row.payer) getOrAdd(byPayer, row.payer, () => []).push(row);
  const reader = new AccountReader(client);
  const rowOf = async ([id, paid]: [string, CostRow[]]) => {
    const pooled = id === operator ? channels : [];
    const reads = await Promise.all([id, ...pooled].map((account) => reader.read(account)));
    const spendable = reads.reduce((sum, { state }) => sum + Number(state?.spendable ?? 0n), 0);
    const role = id === operator ? `the operator${pooled.length > 0 ? " and its channels" : ""}` : "a fee account";
    const holder = reads[0]?.state ? role : `${role}, which does not exist`;
    return costRow({ network, kind: "account", id, payer: id }, accountFigures(paid, spendable, holder));
  };
  return Promise.all([...byPayer].map(rowOf));
}

/** What one network costs its operator. It reads the chain and the store, and needs no key. */
export async function networkCosts(request: CostRequest): Promise<CostRow[]> {
  const { network, settings, resources, database } = request;
  const workers = paidFor(resources.workers, resources.backstops);
  const kept = keepTermsOf(settings);
  if (resources.backstops.length + workers.length + kept.length === 0) return [];
  const own = workers.filter(({ role }) => role === "run");
  const operator = namedOperator(request) ?? request.operator;
  const { client } = await connect(network, { ...settings, archive: undefined });
  const checking = await checkContext(
    { history: new RpcHistory(client), specs: new SpecTracker({ client }) },
    await client.latest(),
  );
  const bids = new InclusionBid(client, "sorobanInclusionFee");
  let rates: Promise<WorkRates> | undefined;
  const estimating: Estimating = {
    client,
    checking,
    surveyor: new Surveyor(client),
    rentCounted: new Set(),
    rates: () => (rates ??= readWorkRates(client)),
    bid: () => bids.at(checking.tip.sequence),
  };
  const stops = new Map<Worker, Stop | undefined>();
  for (const worker of workers) stops.set(worker, await stopFor(worker, database, checking.tip.sequence));
  const scene: Scene = { ...estimating, network, settings, database, workers, operator, stops };
  const row = (kind: CostRow["kind"], id: string, figures: Figures, payer = operator) =>
    costRow({ network, kind, id, payer: payer ?? null }, figures);

  // Rent goes to the first row that claims it: keepAlive's, then those of charges, which have it in them, then the rest.
  const keeping: CostRow[] = [];
  for (const terms of kept)
    keeping.push(row("keep-alive", terms.contractId, await keepAliveFigures(terms, scene).catch(asUnknown)));
  const known = new Map<Worker, Figures | undefined>();
  for (const worker of workers) known.set(worker, await recorded(worker, scene));
  const estimated = new Set(workers.filter((worker) => !known.get(worker)).map((worker) => worker.targetContractId));
  for (const [worker, figures] of known) {
    const { targetContractId } = worker;
    if (stops.get(worker) || !figures?.stroopsPerMonth || !estimated.has(targetContractId)) continue;
    const contract = await scene.surveyor.contract(targetContractId).catch(asUnknown);
    if ("entries" in contract) for (const { key } of contract.entries) scene.rentCounted.add(key);
  }

  const rows: CostRow[] = [];
  for (const [worker, history] of known) {
    const figures = await workerFigures(worker, history, scene);
    rows.push(
      worker.role === "run"
        ? row("worker", worker.id, figures, worker.feeBump?.sourceAccount)
        : row("backstop", worker.id, figures),
    );
  }
  const listed = new Set(workers.map(({ id }) => id));
  for (const { workerId } of resources.backstops.filter((backstop) => !listed.has(backstop.workerId))) {
    rows.push(row("backstop", workerId, { basis: "unknown", note: "its manifest has not been fetched yet" }));
  }
  rows.push(...keeping);
  if (settings.anchor && own.length > 0) rows.push(row("anchors", network, await anchorFigures(scene)));
  return [...rows, ...(await accountRows(rows, scene))];
}
