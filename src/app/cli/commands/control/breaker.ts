import type { Command } from "commander";
import { SqlBreakerStore } from "../../../../store/workers/breaker-store.js";
import { unknownWorker } from "../../../../store/workers/worker-controls.js";
import { SqlWorkerStore } from "../../../../store/workers/worker-store.js";
import { addSubcommand } from "../../config-option.js";
import { withStore } from "../../config-store.js";
import { say } from "../../output/say.js";
import { userName } from "../../user-name.js";

export function define(command: Command): void {
  addSubcommand(command, "reenable", "close a worker's open breaker")
    .argument("<id>", "the worker")
    .requiredOption("--reason <text>", "why the prices can be trusted again; kept in the breaker's history")
    .option("--by <name>", "who says so (default: your user name)")
    .action((id: string, { config, reason, by = userName() }: { config: string; reason: string; by?: string }) =>
      withStore(config, async (database) => {
        if (!(await new SqlWorkerStore(database).record(id))) throw unknownWorker(id);
        const record = { reenabledBy: by, rationale: reason, reenabledAtUnix: Math.floor(Date.now() / 1000) };
        await new SqlBreakerStore(database).reenable(id, record);
        say(`The breaker of ${id} is closed. What the worker owes is tried within 12 ledgers.`);
      }),
    );
}
