import { userInfo } from "node:os";
import { type Command, Option } from "commander";
import { InputError } from "../../../errors.js";
import { openDatabase } from "../../../store/database.js";
import { type Resolution, type WindowSummary, WorkerHistory } from "../../../store/worker-history.js";
import { loadConfig } from "../../config/load-config.js";
import { configOption } from "../config-option.js";
import { type Format, formatOption, openPrinter } from "../output/printer.js";

const PAGE = 200;

async function withHistory(config: string, work: (history: WorkerHistory) => Promise<void>): Promise<void> {
  const { store } = await loadConfig(config, { only: ["store"] });
  const database = await openDatabase(store, { mustExist: true });
  await work(new WorkerHistory(database)).finally(() => database.close());
}

async function list(history: WorkerHistory, options: { worker?: string; all?: boolean; format?: Format }) {
  const printer = openPrinter<WindowSummary & { hashes: string[] }>({
    format: options.format,
    columns: [
      { header: "window", value: (claim) => claim.windowId },
      { header: "state", value: (claim) => claim.state },
      { header: "ledger", value: (claim) => claim.conditionLedger },
      { header: "last try", value: (claim) => Object.values(claim.tries).at(-1)?.reason ?? "" },
      { header: "signed", value: (claim) => claim.hashes.join(" ") },
    ],
  });
  const states = options.all ? (["unknown", "owed"] as const) : (["unknown"] as const);
  let before: string | undefined;
  let count = 0;
  do {
    const page = await history.windows({ workerId: options.worker, states, limit: PAGE, before });
    const claims = [];
    for (const window of page.items) {
      const { items } = await history.submissions({ windowId: window.windowId, limit: PAGE });
      const open = items.filter(({ status }) => status === "unknown" || status === "pending");
      claims.push({ ...window, hashes: open.flatMap(({ hashes }) => hashes) });
    }
    await printer.print(claims);
    count += claims.length;
    before = page.next;
  } while (before !== undefined);
  await printer.close();
  if (count === 0) process.stderr.write(options.all ? "No window is unsettled.\n" : "No claim is unknown.\n");
}

export function define(command: Command): void {
  command
    .command("list", { isDefault: true })
    .description("list the windows whose fate is unknown, with the transactions to look up")
    .addOption(configOption())
    .option("--worker <id>", "only this worker's")
    .option("--all", "every unsettled window: owed, held and in flight too")
    .addOption(formatOption())
    .action((options: { config: string; worker?: string; all?: boolean; format?: Format }) =>
      withHistory(options.config, (history) => list(history, options)),
    );

  command
    .command("resolve")
    .description("say whether windows were settled")
    .argument("<window...>", "window ids")
    .addOption(
      new Option("--as <fate>", "settled: never fire it; unsettled: fire it")
        .choices(["settled", "unsettled"])
        .makeOptionMandatory(),
    )
    .requiredOption("--reason <text>", "how you know; kept with the window")
    .option("--by <name>", "who says so (default: your user name)")
    .addOption(configOption())
    .action(async (windowIds: string[], options: Omit<Resolution, "by"> & { by?: string; config: string }) => {
      const { as, reason, by = userInfo().username } = options;
      if (reason.trim() === "") throw new InputError("invalid_option", "--reason must not be blank");
      await withHistory(options.config, async (history) => {
        for (const windowId of windowIds) {
          await history.resolve(windowId, { as, by, reason });
          process.stderr.write(as === "settled" ? `${windowId} is closed.\n` : `${windowId} will be fired.\n`);
        }
      });
    });
}
