// What the commands that give orders to a worker and to a monitor have in common.
import type { Command } from "commander";
import { InputError } from "../../../../base/errors.js";
import type { Database } from "../../../../store/database/database.js";
import type { Config } from "../../../config/config-schema.js";
import { loadConfig } from "../../../config/load-config.js";
import { addSubcommand } from "../../config-option.js";
import { withStore } from "../../config-store.js";
import { userName } from "../../user-name.js";

export interface OrderFlags {
  config: string;
  by?: string;
  reason?: string;
}

type Sections = NonNullable<Parameters<typeof loadConfig>[1]>["only"];

/** Gives a function that declares an order. Orders go to the store, so they need no running daemon and hold for all. */
export function ordersFor<Flags extends OrderFlags, Subject>(
  parent: Command,
  noun: "worker" | "monitor",
  find: (database: Database, id: string, flags: Flags) => Promise<Subject>,
) {
  return (name: string, summary: string, give: (id: string, subject: Subject) => Promise<void>) =>
    addSubcommand(parent, name, summary)
      .argument("<id>", `the ${noun}`)
      .action((id: string, flags: Flags) =>
        withStore(flags.config, async (database) => give(id, await find(database, id, flags))),
      );
}

export function withWhoAndWhy(command: Command): Command {
  return command
    .option("--reason <text>", "why; shown in its status")
    .option("--by <name>", "who says so (default: your user name)");
}

export const whoAndWhy = ({ by = userName(), reason }: OrderFlags) => ({ by, reason });

/** Gives the mistake in place of throwing it. Neither a half-edited file nor an unset variable may hold up a pause. */
export function configOrMistake({ config }: OrderFlags, only: Sections): Promise<Config | InputError> {
  return loadConfig(config, { only }).catch((error: unknown) => {
    if (error instanceof InputError) return error;
    throw error;
  });
}
