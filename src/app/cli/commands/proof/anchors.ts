import type { Command } from "commander";
import { InputError } from "../../../../base/errors.js";
import { RpcHistory } from "../../../../chain/feed/rpc-history.js";
import { ResourceStore } from "../../../../store/app/resource-store.js";
import { type Database, openDatabase } from "../../../../store/database/database.js";
import { SqlLogStore } from "../../../../store/verify/log-store.js";
import { newestHash, withChanges, withWorkers } from "../../../../verify/anchors/log.js";
import { hasForeignAnchor, type StoredLog } from "../../../../verify/anchors/log-store.js";
import { describeForeign } from "../../../../verify/anchors/notices.js";
import type { Config } from "../../../config/config-schema.js";
import { loadConfig } from "../../../config/load-config.js";
import { connect } from "../../../engine/connect.js";
import { runBy } from "../../../engine/resources/resources.js";
import { readManifest } from "../../../manifest/read-manifest.js";
import { recoverLog } from "../../../manifest/recover.js";
import { addSubcommand } from "../../config-option.js";
import { withStore } from "../../config-store.js";
import { type Format, formatOption, memberColumns, printBatches } from "../../output/printer.js";
import { say } from "../../output/say.js";
import { chosenNetworks } from "../../proof/config-workers.js";
import { manifestOption } from "../../proof/terms.js";

interface Flags {
  config: string;
  network?: string;
  manifest: string;
  format?: Format;
}

async function readConfig(flags: Flags) {
  const config = await loadConfig(flags.config, { only: ["store", "networks", "workers"] });
  return { config, networks: chosenNetworks({ ...config, name: flags.config }, flags) };
}

/** The logs that daemons write on this store. */
async function* ownLogs(database: Database, flags: Flags): AsyncGenerator<{ network: string; log: StoredLog }> {
  const store = new SqlLogStore(database);
  for (const [network, { passphrase }] of (await readConfig(flags)).networks) {
    for (const operator of await store.ownOperators(network)) {
      yield { network, log: await store.get({ network, operator }, passphrase) };
    }
  }
}

async function list(database: Database, flags: Flags): Promise<void> {
  const rows = [];
  for await (const { network, log } of ownLogs(database, flags)) {
    const { operator, trace } = log;
    const wanted = withWorkers(log, await new SqlLogStore(database).workersOf({ network, operator }, log));
    const { hash = null, ledger = null, transaction = null } = trace.anchors.at(-1) ?? {};
    const state = hasForeignAnchor(log)
      ? "foreign"
      : trace.isNewest && hash === newestHash(wanted)
        ? "anchored"
        : "pending";
    if (state === "foreign") say(describeForeign(log));
    rows.push({ network, operator, state, entries: wanted.entries.length, ledger, transaction, hash });
  }
  if (rows.length === 0) say("No daemon has a log on this store.");
  const columns = memberColumns("network", "operator", "state", "entries", "ledger", "transaction");
  await printBatches([rows], { format: flags.format, columns });
}

async function restart(database: Database, flags: Flags): Promise<void> {
  let isDone = false;
  for await (const { network, log } of ownLogs(database, flags)) {
    const foreign = log.trace.newer.at(-1);
    if (!foreign || !hasForeignAnchor(log)) continue;
    const restarted = {
      ...withChanges(log, [{ type: "restart", replaces: foreign.hash }]),
      unaccountedThrough: undefined,
    };
    if (!(await new SqlLogStore(database).save({ network, operator: log.operator }, restarted))) {
      throw new InputError("log_changed", "The daemon changed the log meanwhile", { hint: "Run the command again." });
    }
    say(`${network}: the daemon now anchors this store's log in place of the one from ledger ${foreign.ledger}.`);
    isDone = true;
  }
  if (!isDone) throw new InputError("nothing_to_restart", "No daemon on this store has found a foreign anchor");
  say("Windows that were held stay held. `sidereal claims list` shows them.");
}

/** The workers that are fired from a store, by id, each with its operator. */
async function definedWorkers(database: Database, { workers }: Config): Promise<Map<string, string | undefined>> {
  const stored = (await new ResourceStore(database).all()).filter(({ kind }) => kind === "workers");
  const defined = [...stored, ...workers.map((body) => ({ id: body.id, body }))];
  return new Map(defined.map(({ id, body }) => [id, runBy(body)]));
}

const closedByHandWarning = (workerId: string, ledger: number) =>
  `${workerId}: you have closed a window by hand, so none up to ledger ${ledger} is fired. \`sidereal verify\` shows any that was missed.`;

async function recover(flags: Flags & { operator?: string }): Promise<void> {
  const manifest = await readManifest(flags.manifest);
  const { config, networks } = await readConfig(flags);
  // A store that was lost altogether is made again.
  const database = await openDatabase(config.store);
  try {
    const defined = await definedWorkers(database, config);
    let isDone = false;
    for (const [network, settings] of networks) {
      const { passphrase } = settings;
      const own = new Set([
        ...defined.values(),
        ...(await new SqlLogStore(database).ownOperators(network)),
        flags.operator,
      ]);
      for (const log of manifest.logs) {
        if (!own.has(log.operator) || manifest.networks[log.network]?.passphrase !== passphrase) continue;
        const { client, archive } = await connect(network, settings);
        const history = new RpcHistory(client, { archive });
        const { ledger, changed } = await recoverLog(manifest, log, { database, network, passphrase, client, history });
        say(`${network}: the log of ${log.operator} is recovered, up to its anchor in ledger ${ledger}.`);
        for (const { workerId, revisions, closedThrough } of changed) {
          const isLost = !defined.has(workerId) && revisions.length > 0 && revisions.at(-1)?.activeUntil === undefined;
          say(
            `${workerId}: ${isLost ? "it is judged, but not fired until you define it again" : "it has its anchored revisions"}.`,
          );
          if (closedThrough !== undefined) say(closedByHandWarning(workerId, closedThrough));
        }
        isDone = true;
      }
    }
    if (!isDone) {
      throw new InputError("no_log", "The manifest has no log of an operator that fires from this config or store", {
        hint: "If every worker was made through the API and the store is lost, name the account with --operator.",
      });
    }
  } finally {
    await database.close();
  }
}

export function define(command: Command): void {
  const add = (usage: string, summary: string, options?: { isDefault: boolean }) =>
    addSubcommand(command, usage, summary, options).option("--network <id>", "only this network");
  add("list", "show each operator's log and its newest anchor", { isDefault: true })
    .addOption(formatOption())
    .action((flags: Flags) => withStore(flags.config, (database) => list(database, flags)));
  add("recover", "take the log and the revisions that a store lacks from a published manifest")
    .addOption(manifestOption("one that has the account's newest anchor").makeOptionMandatory())
    .option("--operator <account>", "whose log, if neither the config nor the store has a worker of it")
    .action(recover);
  add("restart", "give up a lost log, and anchor this store's in its place").action((flags: Flags) =>
    withStore(flags.config, (database) => restart(database, flags)),
  );
}
