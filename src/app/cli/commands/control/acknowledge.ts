import type { Command } from "commander";
import { InputError } from "../../../../base/errors.js";
import { addDaemonOptions, askDaemon, type DaemonFlags } from "../../daemon/ask-daemon.js";
import { say } from "../../output/say.js";

export function define(command: Command): void {
  addDaemonOptions(command)
    .argument("[ids...]", "the concerns, as `sidereal status` names them")
    .option("--all", "every concern that can be acknowledged")
    .action(async (ids: string[], flags: DaemonFlags & { all?: true }) => {
      if (ids.length > 0 === (flags.all ?? false)) {
        throw new InputError("invalid_argument", "Give either the ids of concerns, or --all");
      }
      const { acknowledged } = await askDaemon<{ acknowledged: string[] }>(flags, {
        path: "v1/concerns/acknowledge",
        body: flags.all ? { all: true } : { ids },
        isAnswer: (answer) => Array.isArray(answer.acknowledged),
      });
      const { length } = acknowledged;
      say(
        length === 0
          ? "There is nothing to acknowledge."
          : `Acknowledged ${length} ${length === 1 ? "concern" : "concerns"}.`,
      );
    });
}
