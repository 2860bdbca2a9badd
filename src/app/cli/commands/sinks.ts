import type { Command } from "commander";
import { InputError } from "../../../base/errors.js";
import type { Database } from "../../../store/database/database.js";
import { EpisodeStore } from "../../../store/notify/episode-store.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { SinkHealthStore } from "../../../store/notify/sink-health-store.js";
import { suggestion } from "../../config/mistakes.js";
import { configOption } from "../config-option.js";
import { printerOf, withStore } from "../outbox-commands.js";
import { type Format, formatOption } from "../output/printer.js";

const STATES = { probe: "held", stop: "stopped" };
const COLUMNS = ["sink", "state", "pending", "dead", "reason"] as const;

async function sinksWithBacklog(database: Database): Promise<string[]> {
  const lanes = await new OutboxHistory(database).backlogs();
  return [...new Set(lanes.map(({ sink }) => sink))].sort();
}

async function list(database: Database, format: Format | undefined): Promise<void> {
  const sinks = await sinksWithBacklog(database);
  const stateOf = await new EpisodeStore(database).states();
  const rows = sinks.map(stateOf).map(({ sink, pending, dead, failure }) => {
    const state = failure?.hold ? STATES[failure.hold] : failure ? "failing" : "ok";
    return { sink, state, pending, dead, reason: failure?.reason ?? null };
  });
  if (rows.length === 0) process.stderr.write("No sink has undelivered alerts.\n");
  const printer = printerOf<(typeof rows)[number]>(COLUMNS, format);
  await printer.print(rows);
  await printer.close();
}

export function define(command: Command): void {
  command
    .command("list", { isDefault: true })
    .description("list the sinks that have undelivered alerts, and why")
    .addOption(configOption())
    .addOption(formatOption())
    .action(({ config, format }: { config: string; format?: Format }) =>
      withStore(config, (database) => list(database, format)),
    );

  command
    .command("retry")
    .description("have the daemon try a held or failing sink at once")
    .argument("<sink>")
    .addOption(configOption())
    .action((sink: string, { config }: { config: string }) =>
      withStore(config, async (database) => {
        const sinks = await sinksWithBacklog(database);
        if (!sinks.includes(sink)) {
          const hint = sinks.length > 0 ? suggestion(sink, sinks) : undefined;
          throw new InputError("invalid_option", `No alert waits for a sink "${sink}"`, { hint });
        }
        const pending = await new SinkHealthStore(database).retry(sink);
        process.stderr.write(`The daemon tries ${sink} again. Alerts waiting: ${pending}.\n`);
      }),
    );
}
