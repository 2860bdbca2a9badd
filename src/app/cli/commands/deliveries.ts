import { type Command, Option } from "commander";
import { InputError } from "../../../base/errors.js";
import type { Page, PageQuery } from "../../../base/page.js";
import type { Database } from "../../../store/database/database.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import type { DeliveryState } from "../../../store/notify/outbox-tables.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { loadConfig } from "../../config/load-config.js";
import { withBuiltIns } from "../../engine/components.js";
import { replaySuspension } from "../../engine/monitors/replay-suspension.js";
import { DesiredState } from "../../engine/resources/desired-state.js";
import { configOption } from "../config-option.js";
import { daemonLogger } from "../daemon-logger.js";
import { printerOf, withStore } from "../outbox-commands.js";
import { type Format, formatOption } from "../output/printer.js";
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
}

async function printAll<T>(list: (page: PageQuery) => Promise<Page<T>>, keys: (keyof T & string)[], format?: Format) {
  const printer = printerOf<T>(keys, format);
  let page = await list({ limit: 200 });
  if (page.items.length === 0) process.stderr.write("There are none.\n");
  await printer.print(page.items);
  while (page.next !== undefined) {
    page = await list({ limit: 200, before: page.next });
    await printer.print(page.items);
  }
  await printer.close();
}

async function replay(
  database: Database,
  { config: path, id, monitor: stream, sink, all, suspension }: Flags,
): Promise<string> {
  if (suspension === undefined) {
    if (!all && (id ?? stream ?? sink) === undefined) {
      throw new InputError("invalid_option", "Choose what to replay: --id, --monitor, --sink, --all or --suspension");
    }
    return `Queued ${await new OutboxStore(database).replay({ id, stream, sink })} dead letters again.`;
  }
  const config = await loadConfig(path);
  const { resources } = await DesiredState.load(database, config);
  const context = { database, components: withBuiltIns(), logger: daemonLogger("warn"), signal: stopSignal() };
  const { queued, suspension: rest } = await replaySuspension(context, config.networks, resources, suspension);
  const more =
    rest.state === "replayed"
      ? ""
      : ` The backlog is full again: repeat this later, for ledgers ${rest.fromLedger} on.`;
  return `Queued ${queued} matches.${more}`;
}

async function discard(database: Database, { id, monitor: stream, sink, all, state }: Flags): Promise<string> {
  if (!all && (id ?? stream ?? sink) === undefined) {
    throw new InputError("invalid_option", "Choose what to discard: --id, --monitor, --sink or --all");
  }
  const pending = state === "pending";
  const count = await new OutboxStore(database).discard(pending ? "pending" : "dead", { id, stream, sink });
  return `Discarded ${count} ${pending ? "pending deliveries" : "dead letters"}.`;
}

export function define(command: Command): void {
  const subcommand = (name: string, summary: string) =>
    command
      .command(name, { isDefault: name === "list" })
      .description(summary)
      .addOption(configOption());
  const filtered = (name: string, summary: string) =>
    subcommand(name, summary).option("--monitor <id>", "only this monitor's").option("--sink <id>", "only this sink's");
  const anId = wholeNumber(1);

  filtered("list", "list deliveries, newest first")
    .addOption(new Option("--state <state>").choices(["dead", "pending", "delivered"]).default("dead"))
    .addOption(formatOption())
    .action(({ config, state, monitor: stream, sink, format }: Flags) =>
      withStore(config, (database) => {
        const list = async (query: PageQuery) => {
          const page = await new OutboxHistory(database).deliveries({ state, stream, sink }, query);
          return { ...page, items: page.items.map((item) => ({ ...item, body: JSON.parse(item.body) as unknown })) };
        };
        return printAll(list, ["id", "stream", "sink", "state", "attempts", "error", "messageId"], format);
      }),
    );

  subcommand("suspensions", "list the ledgers that sinks missed while their backlogs were full")
    .addOption(formatOption())
    .action(({ config, format }: Flags) =>
      withStore(config, (database) =>
        printAll(
          (page) => new SuspensionStore(database).list(page),
          ["id", "monitor", "sink", "fromLedger", "toLedger", "state"],
          format,
        ),
      ),
    );

  filtered("discard", "drop dead letters, or what waits for a sink that is gone, for good")
    .addOption(new Option("--state <state>").choices(["dead", "pending"]).default("dead"))
    .option("--id <id>", "one delivery", anId)
    .option("--all", "all in that state")
    .action((flags: Flags) =>
      withStore(flags.config, async (database) => void process.stderr.write(`${await discard(database, flags)}\n`)),
    );

  filtered("replay", "queue dead letters, or a suspension's matches, for the daemon to deliver")
    .option("--id <id>", "one dead letter", anId)
    .option("--all", "every dead letter")
    .addOption(
      new Option("--suspension <id>", "read a suspension's ledgers again")
        .argParser(anId)
        .conflicts(["id", "all", "monitor", "sink"]),
    )
    .action((flags: Flags) =>
      withStore(flags.config, async (database) => void process.stderr.write(`${await replay(database, flags)}\n`)),
    );
}
