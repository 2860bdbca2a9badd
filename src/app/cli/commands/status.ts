import { type Command, Option } from "commander";
import type { Status } from "../../server/schemas/index.js";
import { addDaemonOptions, askDaemon, type DaemonFlags } from "../daemon/ask-daemon.js";
import { formatOption } from "../output/printer.js";
import { statusText } from "../output/status-text.js";

export function define(command: Command): void {
  addDaemonOptions(command)
    .addOption(new Option(formatOption().flags, formatOption().description).choices(["table", "jsonl"]))
    .addHelpText(
      "after",
      "\nExits with 0 if the daemon is ready, though it may have concerns, and with 1 if it is not or none answers.",
    )
    .action(async (flags: DaemonFlags & { format?: "table" | "jsonl" }) => {
      const status = await askDaemon<Status>(flags, {
        path: "v1/status",
        isAnswer: ({ problems, networks }) => Array.isArray(problems) && Array.isArray(networks),
      });
      process.stdout.write(await statusText(status, flags.format ?? (process.stdout.isTTY ? "table" : "jsonl")));
      if (!status.ready) process.exitCode = 1;
    });
}
