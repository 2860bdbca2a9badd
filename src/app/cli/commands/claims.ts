import { type Command, InvalidArgumentError, Option } from "commander";
import { InputError } from "../../../base/errors.js";
import { type WindowSummary, WorkerHistory } from "../../../store/workers/record/worker-history.js";
import { awaitsItsCall, RESOLUTIONS, type Resolution } from "../../../workers/windows/resolution.js";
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
  dropped: "is dropped",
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

function parseHash(text: string): string {
  if (/^[0-9a-f]{64}$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError("It must be a transaction's hash: 64 hex digits.");
}

/** Oldest first, and then the pending ones that will be held. One that was closed before is not released with the rest. */
async function heldWindows(history: WorkerHistory, workerId: string, as: Resolution["as"]): Promise<string[]> {
  const windowIds: string[] = [];
  let left = 0;
  for await (const windows of pagesOf((query) => history.windows({ workerId, states: ["held"], ...query }))) {
    for (const window of windows) {
      if (as === "dropped" || !awaitsItsCall(window)) windowIds.push(window.windowId);
      else {
        left++;
        say(`${window.windowId} stays held. ${window.problem}.`);
      }
    }
  }
  const all = new Set([...windowIds.reverse(), ...(await history.outdated(workerId)).keys()]);
  if (all.size === 0)
    throw new InputError("unknown_window", `Worker ${workerId} has no ${left > 0 ? "other " : ""}held window`);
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
      new Option("--as <fate>", "settled: it had its call; dropped: it had none, and gets none; unsettled: fire it")
        .choices(RESOLUTIONS)
        .makeOptionMandatory(),
    )
    .addOption(
      new Option("--terms <terms>", "whose call a held window gets (default: present)").choices([
        "present",
        "original",
      ]),
    )
    .option(
      "--tx <hash>",
      "with --as settled: the transaction that made its call, which no other window keeps",
      parseHash,
    )
    .requiredOption("--reason <text>", "how you know; kept with the window")
    .option("--by <name>", "who says so (default: your user name)")
    .addOption(configOption())
    .action(async (windowIds: string[], options: ResolveFlags) => {
      const { as, reason, terms, tx, held, by = userName() } = options;
      if (reason.trim() === "") throw new InputError("invalid_option", "--reason must not be blank");
      if (windowIds.length > 0 === (held !== undefined)) {
        throw new InputError("invalid_option", "Give window ids, or else --held with a worker's id");
      }
      if (terms && as !== "unsettled") throw new InputError("invalid_option", "--terms goes with --as unsettled");
      if (tx && as !== "settled") throw new InputError("invalid_option", "--tx goes with --as settled");
      await withStore(options.config, async (database) => {
        const history = new WorkerHistory(database);
        for (const windowId of held === undefined ? windowIds : await heldWindows(history, held, as)) {
          const fate = await history.resolve(windowId, { as, by, reason, terms, tx });
          const isDelayed = fate === "released" && (await history.window(windowId))?.queuedLedger !== undefined;
          say(`${windowId} ${FATES[fate]}${isDelayed ? " when it is due, unless it is cancelled or called" : ""}.`);
        }
        if (tx) say("The daemon checks the hash. If it is wrong, `sidereal claims list` will show why.");
      });
    });
}
