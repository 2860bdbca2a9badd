import type { Command } from "commander";
import { InputError } from "../../../../base/errors.js";
import type { Database } from "../../../../store/database/database.js";
import { sourceStore } from "../../../../store/watch/source-store.js";
import type { Order } from "../../../../store/workers/control-rows.js";
import type { Retried } from "../../../../store/workers/give-up.js";
import { WorkerHistory } from "../../../../store/workers/record/worker-history.js";
import { type Controlled, unknownWorker, WorkerControls } from "../../../../store/workers/worker-controls.js";
import { SqlWorkerStore } from "../../../../store/workers/worker-store.js";
import { counted } from "../../../../workers/channels/channel-plan.js";
import { accountSchema } from "../../../../workers/definition/field-schemas.js";
import type { WorkerRecord } from "../../../../workers/worker-store.js";
import { loadConfig } from "../../../config/load-config.js";
import { connect } from "../../../engine/connect.js";
import { say } from "../../output/say.js";
import { configOrMistake, type OrderFlags, ordersFor, whoAndWhy, withWhoAndWhy } from "./orders.js";

interface Flags extends OrderFlags {
  operator?: string;
  window?: string[];
}

interface Subject {
  readonly controls: WorkerControls;
  readonly database: Database;
  readonly record: WorkerRecord;
  readonly flags: Flags;
}

/** The command opens no key, so the config says whose it is. If that does not, a store with one operator does. */
async function actingFor(database: Database, { workerId, network }: WorkerRecord, flags: Flags): Promise<string[]> {
  if (flags.operator !== undefined) return [flags.operator];
  const file = await configOrMistake(flags, ["networks", "workers"]);
  const workers = file instanceof InputError ? [] : file.workers;
  const own = workers.filter((worker) => worker.role === "run" && worker.network === network);
  if (own.length > 0 || workers.some(({ id }) => id === workerId)) return own.map(({ operator }) => operator);
  const running = [...(await new SqlWorkerStore(database).runningOperators(network))];
  return running.length === 1 ? running : [];
}

/** A network that has left the config file has no node to ask, so the last ledger that was read there stands in. */
async function tipOf({ database, record: { network }, flags }: Subject): Promise<number> {
  const { networks } = await loadConfig(flags.config, { only: ["networks"] });
  const settings = Object.hasOwn(networks, network) ? networks[network] : undefined;
  if (!settings) return (await sourceStore(database).get(network))?.cursor ?? 0;
  const { client } = await connect(network, { ...settings, archive: undefined });
  return (await client.latest()).sequence;
}

const orderOf = (flags: Flags): Order => ({ ...whoAndWhy(flags), at: Date.now() });

function sayInFlight({ inFlight }: Controlled): void {
  if (inFlight.length === 0) say("Nothing is in flight.");
  for (const { windowId, hashes, maxLedger } of inFlight) {
    say(`In flight for ${windowId}, and may land before ledger ${maxLedger}: ${hashes.join(" ")}`);
  }
}

async function sayLeftOpen(id: string, database: Database): Promise<void> {
  for (const { workerId, state, count } of await new WorkerHistory(database).backlog()) {
    if (workerId === id) say(`Left ${state}, to be judged but not fired: ${counted(count, "window")}.`);
  }
}

function sayIfPaused({ workerId, paused }: Controlled): void {
  if (paused) say(`It is paused, and fires nothing until \`sidereal worker resume ${workerId}\`.`);
}

function sayRetried(id: string, { owed, givenBack, superseded, underWay }: Retried): void {
  const given = givenBack > 0 ? `, ${givenBack} of them given back` : "";
  say(owed > 0 ? `${id} has ${counted(owed, "window")} to try now${given}.` : `${id} has no window to try now.`);
  if (superseded > 0) say(`Left given up, since a later window has taken over: ${counted(superseded, "window")}.`);
  if (underWay > 0) say(`Left alone while a call is under way: ${counted(underWay, "window")}. Ask again in a minute.`);
}

function refuseOtherOperator(error: unknown): never {
  if (!(error instanceof InputError && error.code === "not_operator")) throw error;
  const hint = "Use that operator's config. If the worker is yours, name its account with --operator.";
  throw new InputError(error.code, error.message, { hint });
}

async function subjectOf(database: Database, id: string, flags: Flags): Promise<Subject> {
  if (flags.operator !== undefined && !accountSchema.safeParse(flags.operator).success) {
    throw new InputError("invalid_option", "--operator must be an account, G…");
  }
  const record = await new SqlWorkerStore(database).record(id);
  if (!record) throw unknownWorker(id);
  return { controls: new WorkerControls(database, await actingFor(database, record, flags)), database, record, flags };
}

export function define(command: Command): void {
  const declare = ordersFor(command, "worker", subjectOf);
  const addOrder: typeof declare = (name, summary, give) =>
    declare(name, summary, (id, subject) => give(id, subject).catch(refuseOtherOperator)).option(
      "--operator <account>",
      "whose order it is, where operators share a store (default: the config's)",
    );

  withWhoAndWhy(
    addOrder("pause", "fire nothing until it is resumed", async (id, { controls, flags }) => {
      const controlled = await controls.pause(id, orderOf(flags));
      say(`${id} is paused. Its windows still come due and are judged.`);
      sayInFlight(controlled);
    }),
  );

  addOrder("resume", "fire again, and catch up as its catchUp says", async (id, { controls }) => {
    await controls.resume(id);
    say(`${id} is resumed. What it owes is fired from the next ledger.`);
  });

  addOrder("retry", "try now what is owed or was given up", async (id, { controls, flags }) => {
    const controlled = await controls.retry(id, flags.window);
    if (controlled.retried) sayRetried(id, controlled.retried);
    sayIfPaused(controlled);
  }).option("--window <id...>", "only these windows");

  withWhoAndWhy(
    addOrder("end", "end its promise at the tip, and fire nothing more", async (id, subject) => {
      const controlled = await subject.controls.end(id, await tipOf(subject), orderOf(subject.flags));
      say(`${id} is ended, whatever the config says. \`sidereal worker start ${id}\` starts it again.`);
      await sayLeftOpen(id, subject.database);
      sayInFlight(controlled);
    }),
  );

  addOrder("start", "start a worker again that was ended", async (id, { controls }) => {
    const controlled = await controls.start(id);
    say(`${id} gets new terms from the tip, as soon as a daemon that has its definition is running.`);
    sayIfPaused(controlled);
  });
}
