import { Command, CommanderError } from "commander";
import { InputError, SiderealError } from "../../base/errors.js";
import { version } from "../../base/version.js";
import { mayHoldPassword } from "../../store/database/location.js";
import { sayLines } from "./output/say.js";

type Loader = () => Promise<{ define(command: Command): void }>;

// Only the named command is loaded: the Stellar SDK alone takes longer to import than a short scan takes to run.
export const COMMANDS: Record<string, [summary: string, load: Loader]> = {
  demo: ["see it all work on a built-in sandbox", () => import("./commands/demo.js")],
  scan: ["decode a range of ledgers from an export or an RPC node", () => import("./commands/scan.js")],
  watch: ["decode ledgers as they close", () => import("./commands/watch.js")],
  tx: ["show one transaction, with its payments, calls and error", () => import("./commands/tx.js")],
  spec: ["list what a contract declares", () => import("./commands/spec.js")],
  init: ["write a commented config", () => import("./commands/init.js")],
  check: ["validate a config and simulate its workers, sending nothing", () => import("./commands/check.js")],
  cost: ["show what workers cost a month, and how long the balance lasts", () => import("./commands/cost.js")],
  run: ["run the daemon: monitors, workers, verifier, API and dashboard", () => import("./commands/run.js")],
  status: ["show what is wrong with a daemon, and what it is doing", () => import("./commands/status.js")],
  acknowledge: ["take a gap or a miss off the list of concerns", () => import("./commands/control/acknowledge.js")],
  channels: ["create, list and merge back channel accounts", () => import("./commands/channels.js")],
  claims: ["list and resolve windows that are held, or whose fate is unknown", () => import("./commands/claims.js")],
  monitor: ["pause, resume, mute or unmute a monitor", () => import("./commands/control/monitor.js")],
  worker: ["pause, resume, retry, end or start a worker", () => import("./commands/control/worker.js")],
  breaker: ["re-enable a worker's open breaker", () => import("./commands/control/breaker.js")],
  deliveries: ["list and replay dead letters", () => import("./commands/deliveries.js")],
  sinks: ["list failing sinks, and try one again", () => import("./commands/sinks.js")],
  manifest: ["print a worker's revisions, for anyone to verify from", () => import("./commands/proof/manifest.js")],
  anchors: ["show the operator's anchored log, and recover a lost one", () => import("./commands/proof/anchors.js")],
  verify: ["judge each window of a manifest's workers from the ledger", () => import("./commands/proof/verify.js")],
  score: ["score operators from their verdicts", () => import("./commands/proof/score.js")],
  backfill: ["work out what addresses did over a range of ledgers", () => import("./commands/backfill.js")],
  store: ["back up a store, or move it to PostgreSQL", () => import("./commands/store.js")],
  sandbox: ["run a local node that speaks stellar-rpc", () => import("./commands/sandbox.js")],
};

export const EXIT_CODES = {
  0: "success",
  1: "a failure, such as a node or a store that is out of reach",
  2: "bad usage or a bad config",
  3: "verify found a status that --fail-on names",
};

const EXIT_HELP = Object.entries(EXIT_CODES).map(([code, meaning]) => `  ${code}  ${meaning}`);

/** An error quotes the argument that it is about, and a database's URL may have been given in the wrong place. */
function hidePasswords(text: string, args: readonly string[]): string {
  const values = args.map((arg) => arg.replace(/^--[\w-]+=/, ""));
  const longestFirst = values.filter(mayHoldPassword).sort((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, value) => rest.replaceAll(value, "…"), text);
}

function exitCodeAfterReporting(error: unknown, args: readonly string[]): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (!(error instanceof SiderealError)) throw error;
  const report = `error: ${error.message}${error.hint ? `\n${error.hint}` : ""}`;
  sayLines(hidePasswords(report, args));
  return error instanceof InputError ? 2 : 1;
}

/** Errors quote what was typed, and some commands store it. The scan needs the SDK, so it loads only for a likely key. */
async function refuseSecretArguments(args: readonly string[]): Promise<void> {
  const line = args.join(" ");
  if (!/s[a-d][a-z2-7]{48}/i.test(line)) return;
  (await import("../../submit/signers/secret-scan.js")).refuseSecrets(line, "The command line");
}

export async function main(argv: readonly string[]): Promise<void> {
  // A reader such as `head` has had enough.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
    process.exit(0);
  });
  const args = argv.slice(2);
  const program = new Command("sidereal")
    .description("Watch the Stellar network, fire the calls that anyone could make, and prove that they fired on time.")
    .version(version)
    .addHelpText("after", `\nExit codes:\n${EXIT_HELP.join("\n")}`)
    .configureOutput({ outputError: (text, write) => write(hidePasswords(text, args)) })
    .exitOverride();
  const named = argv[2] === "help" ? argv[3] : argv[2];
  try {
    await refuseSecretArguments(args);
    for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
      const command = program.command(name).description(summary);
      if (name === named) (await load()).define(command);
    }
    await program.parseAsync(argv);
  } catch (error) {
    process.exitCode = exitCodeAfterReporting(error, args);
  }
}
