import { type Command, Option } from "commander";
import { InputError } from "../../../base/errors.js";
import { type WindowSummary, WorkerHistory } from "../../../store/workers/worker-history.js";
import type { Resolution } from "../../../workers/windows/resolution.js";
import { addSubcommand, configOption } from "../config-option.js";
import { PAGE_SIZE, pagesOf, withStore } from "../config-store.js";
import { type Column, type Format, formatOption, printBatches } from "../output/printer.js";
import { say } from "../output/say.js";
import { userName } from "../user-name.js";

const UNDECIDED = ["unknown", "held"] as const;

const FATES = {
  pending: "will be fired when it is due",
  settled: "is closed",
  owed: "will be fired",
  released: "will be fired on the worker's present terms",
};

type ListFlags = { config: string; worker?: string; all?: boolean; format?: Format };
type ResolveFlags = Omit<Resolution, "by"> & { by?: string; held?: string; config: string };

const columns: Column<WindowSummary & { hashes: string[] }>[] = [
  { header: "window", value: (claim) => claim.windowId },
  { header: "state", value: (claim) => claim.state },
  { header: "ledger", value: (claim) => claim.conditionLedger },
  { header: "why", value: (claim) => claim.problem ?? Object.values(claim.tries).at(-1)?.reason ?? "" },
  { header: "signed", value: (claim) => claim.hashes.join(" ") },
];

/** Pages of windows, each with the hashes of its transactions whose fate is open. */
async function* claimsIn(history: WorkerHistory, { worker: workerId, all }: ListFlags) {
  const states = all ? ([...UNDECIDED, "pending", "owed", "unbuildable", "given-up"] as const) : UNDECIDED;
  for await (const windows of pagesOf((query) => history.windows({ workerId, states, ...query }))) {
    const claims = [];
    for (const window of windows) {
      const { items } = await history.submissions({ windowId: window.windowId, limit: PAGE_SIZE });
      const open = items.filter(({ status }) => status === "unknown" || status === "pending");
      claims.push({ ...window, hashes: open.flatMap(({ hashes }) => hashes) });
    }
    yield claims;
  }
}

async function list(flags: ListFlags): Promise<void> {
  await withStore(flags.config, async (database) => {
    const count = await printBatches(claimsIn(new WorkerHistory(database), flags), { format: flags.format, columns });
    if (count === 0) say(flags.all ? "No window is unsettled." : "No window is unknown or held.");
  });
}

/** Oldest first. */
async function heldWindows(history: WorkerHistory, workerId: string): Promise<string[]> {
  const windowIds: string[] = [];
  for await (const windows of pagesOf((query) => history.windows({ workerId, states: ["held"], ...query }))) {
    windowIds.push(...windows.map(({ windowId }) => windowId));
  }
  if (windowIds.length === 0) throw new InputError("unknown_window", `Worker ${workerId} has no held window`);
  return windowIds.reverse();
}

export function define(command: Command): void {
  const summary = "list the windows that are held or whose fate is unknown, with the transactions to look up";
  addSubcommand(command, "list", summary, { isDefault: true })
    .option("--worker <id>", "only this worker's")
    .option("--all", "every unsettled window: pending, owed, in flight, unbuildable and given up too")
    .addOption(formatOption())
    .action(list);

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
      const { as, reason, terms, held, by = userName() } = options;
      if (reason.trim() === "") throw new InputError("invalid_option", "--reason must not be blank");
      if (windowIds.length > 0 === (held !== undefined)) {
        throw new InputError("invalid_option", "Give window ids, or else --held with a worker's id");
      }
      if (terms && as === "settled") throw new InputError("invalid_option", "--terms goes with --as unsettled");
      await withStore(options.config, async (database) => {
        const history = new WorkerHistory(database);
        for (const windowId of held === undefined ? windowIds : await heldWindows(history, held)) {
          const fate = await history.resolve(windowId, { as, by, reason, terms });
          say(`${windowId} ${FATES[fate]}.`);
        }
      });
    });
}
