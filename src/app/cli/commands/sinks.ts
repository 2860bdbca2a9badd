import type { Command } from "commander";
import { InputError } from "../../../base/errors.js";
import type { Database } from "../../../store/database/database.js";
import { EpisodeStore } from "../../../store/notify/episode-store.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { SinkHealthStore } from "../../../store/notify/sink-health-store.js";
import { suggestion } from "../../config/mistakes.js";
import { addSubcommand } from "../config-option.js";
import { withStore } from "../config-store.js";
import { type Format, formatOption, memberColumns, printBatches } from "../output/printer.js";
import { say } from "../output/say.js";

type Flags = { config: string; format?: Format };

const STATES = { probe: "held", stop: "stopped" };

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
  if (rows.length === 0) say("No sink has undelivered alerts.");
  await printBatches([rows], { format, columns: memberColumns("sink", "state", "pending", "dead", "reason") });
}

async function retry(database: Database, sink: string): Promise<void> {
  const sinks = await sinksWithBacklog(database);
  if (!sinks.includes(sink)) {
    // The daemon retries by itself, and may have been quicker than whoever mended the receiver.
    const earlier = await new OutboxHistory(database).deliveries({ sink }, { limit: 1 });
    if (earlier.items.length > 0) return say(`No alert waits for ${sink}, so there is nothing to try again.`);
    const hint = sinks.length > 0 ? suggestion(sink, sinks) : undefined;
    throw new InputError("invalid_option", `No alert waits for a sink "${sink}"`, { hint });
  }
  const pending = await new SinkHealthStore(database).retry(sink);
  say(`The daemon tries ${sink} again. Alerts waiting: ${pending}.`);
}

export function define(command: Command): void {
  addSubcommand(command, "list", "list the sinks that have undelivered alerts, and why", { isDefault: true })
    .addOption(formatOption())
    .action(({ config, format }: Flags) => withStore(config, (database) => list(database, format)));

  addSubcommand(command, "retry", "have the daemon try a held, stopped or failing sink at once")
    .argument("<sink>", "the sink's id")
    .action((sink: string, { config }: Flags) => withStore(config, (database) => retry(database, sink)));
}
