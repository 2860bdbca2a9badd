import { userInfo } from "node:os";
import { type Command, Option } from "commander";
import { InputError } from "../../../base/errors.js";
import { openDatabase } from "../../../store/database/database.js";
import { type WindowSummary, WorkerHistory } from "../../../store/workers/worker-history.js";
import type { Resolution } from "../../../workers/windows/resolution.js";
import { loadConfig } from "../../config/load-config.js";
import { configOption } from "../config-option.js";
import { type Format, formatOption, openPrinter } from "../output/printer.js";

const PAGE = 200;
const UNDECIDED = ["unknown", "held"] as const;

const FATES = { settled: "is closed", owed: "will be fired", released: "will be fired on the worker's present terms" };

type ResolveFlags = Omit<Resolution, "by"> & { by?: string; held?: string; config: string };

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
      { header: "why", value: (claim) => claim.problem ?? Object.values(claim.tries).at(-1)?.reason ?? "" },
      { header: "signed", value: (claim) => claim.hashes.join(" ") },
    ],
  });
  const states = options.all ? ([...UNDECIDED, "owed", "unbuildable"] as const) : UNDECIDED;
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
  if (count === 0) process.stderr.write(options.all ? "No window is unsettled.\n" : "No window is unknown or held.\n");
}

/** Oldest first. */
async function heldWindows(history: WorkerHistory, workerId: string): Promise<string[]> {
  const windowIds: string[] = [];
  let before: string | undefined;
  do {
    const page = await history.windows({ workerId, states: ["held"], limit: PAGE, before });
    windowIds.push(...page.items.map(({ windowId }) => windowId));
    before = page.next;
  } while (before !== undefined);
  if (windowIds.length === 0) throw new InputError("unknown_window", `Worker ${workerId} has no held window`);
  return windowIds.reverse();
}

export function define(command: Command): void {
  command
    .command("list", { isDefault: true })
    .description("list the windows that are held or whose fate is unknown, with the transactions to look up")
    .addOption(configOption())
    .option("--worker <id>", "only this worker's")
    .option("--all", "every unsettled window: owed, in flight and unbuildable too")
    .addOption(formatOption())
    .action((options: { config: string; worker?: string; all?: boolean; format?: Format }) =>
      withHistory(options.config, (history) => list(history, options)),
    );

  command
    .command("resolve")
    .description("say whether windows are to be fired")
    .argument("[window...]", "window ids")
    .option("--held <worker>", "every held window of this worker, in place of ids")
    .addOption(
      new Option("--as <fate>", "settled: never fire it; unsettled: fire it")
        .choices(["settled", "unsettled"])
        .makeOptionMandatory(),
    )
    .addOption(
      new Option("--terms <terms>", "whose call a held window gets (default: present)").choices([
        "present",
        "original",
      ]),
    )
    .requiredOption("--reason <text>", "how you know; kept with the window")
    .option("--by <name>", "who says so (default: your user name)")
    .addOption(configOption())
    .action(async (windowIds: string[], options: ResolveFlags) => {
      const { as, reason, terms, held, by = userInfo().username } = options;
      if (reason.trim() === "") throw new InputError("invalid_option", "--reason must not be blank");
      if (windowIds.length > 0 === (held !== undefined)) {
        throw new InputError("invalid_option", "Give window ids, or else --held with a worker's id");
      }
      if (terms && as === "settled") throw new InputError("invalid_option", "--terms goes with --as unsettled");
      await withHistory(options.config, async (history) => {
        for (const windowId of held === undefined ? windowIds : await heldWindows(history, held)) {
          const fate = await history.resolve(windowId, { as, by, reason, terms });
          process.stderr.write(`${windowId} ${FATES[fate]}.\n`);
        }
      });
    });
}
