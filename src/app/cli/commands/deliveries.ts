import { type Command, Option } from "commander";
import { InputError } from "../../../base/errors.js";
import type { Page, PageQuery } from "../../../base/page.js";
import { printable } from "../../../base/printable.js";
import type { Database } from "../../../store/database/database.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import type { DeliveryState } from "../../../store/notify/outbox-tables.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { ReplayStore } from "../../../store/watch/replay-store.js";
import { MAX_LEDGER } from "../../../watch/scan/scan-options.js";
import { loadConfig } from "../../config/load-config.js";
import { suggestion } from "../../config/mistakes.js";
import { withBuiltIns } from "../../engine/components.js";
import { connect } from "../../engine/connect.js";
import { replaySuspension } from "../../engine/monitors/replay-suspension.js";
import { giveUp } from "../../engine/replays/give-up.js";
import { requestReplay } from "../../engine/replays/request-replay.js";
import { DesiredState } from "../../engine/resources/desired-state.js";
import { replayDeadLetters } from "../../engine/sinks/dead-letters.js";
import { addSubcommand } from "../config-option.js";
import { pagesOf, withStore } from "../config-store.js";
import { daemonLogger } from "../daemon-logger.js";
import { type Format, formatOption, memberColumns, printBatches } from "../output/printer.js";
import { say } from "../output/say.js";
import { stopSignal } from "../stop-signal.js";
import { wholeNumber } from "../whole-number.js";

interface Flags {
  config: string;
  format?: Format;
  state?: DeliveryState;
  monitor?: string;
  sink?: string;
  id?: number;
  all?: boolean;
  suspension?: number;
  from?: number;
  to?: number;
  cancel?: number;
}

async function printAll<T>(list: (page: PageQuery) => Promise<Page<T>>, keys: (keyof T & string)[], format?: Format) {
  const count = await printBatches(pagesOf(list), { format, columns: memberColumns<T>(...keys) });
  if (count === 0) say("There are none.");
}

function list(database: Database, { state, monitor: stream, sink, format }: Flags) {
  const deliveries = async (query: PageQuery) => {
    const page = await new OutboxHistory(database).deliveries({ state, stream, sink }, query);
    return { ...page, items: page.items.map((item) => ({ ...item, body: JSON.parse(item.body) as unknown })) };
  };
  return printAll(deliveries, ["id", "stream", "sink", "state", "attempts", "error", "messageId"], format);
}

function listSuspensions(database: Database, { format }: Flags) {
  const suspensions = (query: PageQuery) => new SuspensionStore(database).list(query);
  return printAll(suspensions, ["id", "monitor", "sink", "fromLedger", "toLedger", "state"], format);
}

async function listReplays(database: Database, { cancel, format }: Flags) {
  const store = new ReplayStore(database);
  if (cancel === undefined) {
    const columns = ["id", "monitor", "fromLedger", "toLedger", "nextLedger", "state", "matches", "problem"] as const;
    return printAll((query) => store.list(query), [...columns], format);
  }
  const replay = (await store.get(cancel))?.state === "running" && (await giveUp(database, cancel));
  if (!replay) throw new InputError("not_found", `No replay ${cancel} is running`);
  const { monitor, skipped, state, nextLedger } = replay;
  if (skipped) say(`Replay ${cancel} will not read ledgers ${skipped.from} to ${skipped.to} for ${monitor}.`);
  if (state === "running") say(`${monitor} goes on from ledger ${nextLedger}.`);
}

async function replayRange(database: Database, { config: path, monitor: id, sink, from, to }: Flags) {
  if (id === undefined || from === undefined)
    throw new InputError("invalid_option", "A range needs --monitor and --from");
  const config = await loadConfig(path);
  const { resources } = await DesiredState.load(database, config, config.components?.sinks);
  const monitor = resources.monitors.find((known) => known.id === id);
  const settings = monitor && config.networks[monitor.network];
  if (!monitor || !settings) {
    const advice = suggestion(
      id,
      resources.monitors.map((known) => known.id),
    );
    throw new InputError("not_found", `There is no monitor ${printable(id)}. ${advice}`);
  }
  const sources = await connect(monitor.network, settings);
  const stored = await requestReplay({ ...sources, database, signal: stopSignal() }, monitor, { from, to, sink });
  say(
    `The daemon will read ledgers ${from} to ${stored.toLedger} again, as replay ${stored.id}. Follow it with \`sidereal deliveries replays\`.`,
  );
}

async function replay(database: Database, flags: Flags) {
  const { config: path, id, monitor: stream, sink, all, suspension } = flags;
  if ((flags.from ?? flags.to) !== undefined) return replayRange(database, flags);
  if (!all && (id ?? stream ?? sink ?? suspension) === undefined) {
    throw new InputError("invalid_option", "Choose what to replay: --id, --monitor, --sink, --all or --suspension");
  }
  if (suspension === undefined) {
    const { replayed, skipped } = await replayDeadLetters({ database }, { id, stream, sink });
    const left = skipped > 0 ? ` ${skipped} stay dead, because their sink is gone.` : "";
    return say(`Queued ${replayed} dead letters again.${left}`);
  }
  const config = await loadConfig(path);
  const { resources } = await DesiredState.load(database, config, config.components?.sinks);
  const context = {
    database,
    components: withBuiltIns(config.components),
    logger: daemonLogger("warn"),
    signal: stopSignal(),
  };
  const { queued, suspension: rest } = await replaySuspension(context, config.networks, resources, suspension);
  const more =
    rest.state === "replayed"
      ? ""
      : ` The backlog is full again: repeat this later, for ledgers ${rest.fromLedger} on.`;
  say(`Queued ${queued} matches.${more}`);
}

async function discard(database: Database, { id, monitor: stream, sink, all, state }: Flags) {
  if (!all && (id ?? stream ?? sink) === undefined) {
    throw new InputError("invalid_option", "Choose what to discard: --id, --monitor, --sink or --all");
  }
  const pending = state === "pending";
  const count = await new OutboxStore(database).discard(pending ? "pending" : "dead", { id, stream, sink });
  say(`Discarded ${count} ${pending ? "pending deliveries" : "dead letters"}.`);
}

export function define(command: Command): void {
  const filtered = (name: string, summary: string) =>
    addSubcommand(command, name, summary, { isDefault: name === "list" })
      .option("--monitor <id>", "only this monitor's")
      .option("--sink <id>", "only this sink's");
  const onStore = (action: typeof list) => (flags: Flags) => withStore(flags.config, (store) => action(store, flags));
  const anId = wholeNumber(1);
  const ofRange = (flag: string, help: string) =>
    new Option(flag, help).argParser(wholeNumber(2, MAX_LEDGER)).conflicts(["id", "all", "suspension"]);

  filtered("list", "list deliveries, newest first")
    .addOption(
      new Option("--state <state>", "only those in this state")
        .choices(["dead", "pending", "delivered"])
        .default("dead"),
    )
    .addOption(formatOption())
    .action(onStore(list));

  addSubcommand(command, "suspensions", "list the ledgers that sinks missed while their backlogs were full")
    .addOption(formatOption())
    .action(onStore(listSuspensions));

  addSubcommand(command, "replays", "list the ranges that monitors read again, with their progress")
    .option("--cancel <id>", "give one up", anId)
    .addOption(formatOption())
    .action(onStore(listReplays));

  filtered("discard", "drop dead letters, or what waits for a sink that is gone, for good")
    .addOption(new Option("--state <state>", "only those in this state").choices(["dead", "pending"]).default("dead"))
    .option("--id <id>", "one delivery", anId)
    .option("--all", "all in that state")
    .action(onStore(discard));

  filtered("replay", "queue dead letters, or the matches of a suspension or a range, for the daemon to deliver")
    .option("--id <id>", "one dead letter", anId)
    .option("--all", "every dead letter")
    .addOption(
      new Option("--suspension <id>", "read a suspension's ledgers again")
        .argParser(anId)
        .conflicts(["id", "all", "monitor", "sink"]),
    )
    .addOption(ofRange("--from <ledger>", "with --monitor: read the ledgers from this one on again"))
    .addOption(ofRange("--to <ledger>", "up to this one (default: the last that the daemon has read)"))
    .action(onStore(replay));
}
