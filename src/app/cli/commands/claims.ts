import { type Command, Option } from "commander";
import { InputError } from "../../../base/errors.js";
import { type WindowSummary, WorkerHistory } from "../../../store/workers/record/worker-history.js";
import type { Resolution } from "../../../workers/windows/resolution.js";
import { addSubcommand, configOption } from "../config-option.js";
import { PAGE_SIZE, pagesOf, withStore } from "../config-store.js";
import { type Column, type Format, formatOption, printBatches } from "../output/printer.js";
import { say } from "../output/say.js";
import { userName } from "../user-name.js";

/** Of the pending ones, only those with a problem wait for a person. */
const UNDECIDED = ["unknown", "held", "pending"] as const;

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
  const states = all ? ([...UNDECIDED, "owed", "unbuildable", "given-up"] as const) : UNDECIDED;
  const outdated = await history.outdated(workerId);
  for await (const windows of pagesOf((query) => history.windows({ workerId, states, ...query }))) {
    const claims = [];
    for (const window of windows) {
      const change = outdated.get(window.windowId);
      const problem = change === undefined ? window.problem : `${change}, so it will be held when it is due`;
      if (!all && window.state === "pending" && problem === undefined) continue;
      const { items } = await history.submissions({ windowId: window.windowId, limit: PAGE_SIZE });
      const open = items.filter(({ status }) => status === "unknown" || status === "pending");
      claims.push({ ...window, problem, hashes: open.flatMap(({ hashes }) => hashes) });
    }
    if (claims.length > 0) yield claims;
  }
}

async function list(flags: ListFlags): Promise<void> {
  await withStore(flags.config, async (database) => {
    const history = new WorkerHistory(database);
    const count = await printBatches(claimsIn(history, flags), { format: flags.format, columns });
    if (count === 0) say(flags.all ? "No window is unsettled." : "No window is unknown or held.");
    const unbuildable = flags.all ? 0 : await history.unbuildable(flags.worker);
    if (unbuildable > 0) say(`Windows that are unbuildable, and are not fired: ${unbuildable}. --all lists them.`);
  });
}

/** Oldest first, and then the pending ones that will be held. */
async function heldWindows(history: WorkerHistory, workerId: string): Promise<string[]> {
  const windowIds: string[] = [];
  for await (const windows of pagesOf((query) => history.windows({ workerId, states: ["held"], ...query }))) {
    windowIds.push(...windows.map(({ windowId }) => windowId));
  }
  const all = new Set([...windowIds.reverse(), ...(await history.outdated(workerId)).keys()]);
  if (all.size === 0) throw new InputError("unknown_window", `Worker ${workerId} has no held window`);
  return [...all];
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
    .option("--held <worker>", "every window of this worker that is held or will be, in place of ids")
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
          const isDelayed = fate === "released" && (await history.window(windowId))?.queuedLedger !== undefined;
          say(`${windowId} ${FATES[fate]}${isDelayed ? " when it is due, unless it is cancelled or called" : ""}.`);
        }
      });
    });
}
