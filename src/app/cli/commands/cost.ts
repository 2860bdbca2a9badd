import type { Command } from "commander";
import { InputError } from "../../../base/errors.js";
import { tryParseAddress } from "../../../chain/xdr/address.js";
import { formatUnits } from "../../../notify/format/amounts.js";
import type { Database } from "../../../store/database/database.js";
import { formatOf, STORE_FORMAT } from "../../../store/database/migrate.js";
import type { Config } from "../../config/config-schema.js";
import { loadConfig } from "../../config/load-config.js";
import type { CostRow } from "../../cost/cost-row.js";
import { type CostRequest, namedOperator, networkCosts } from "../../cost/network-costs.js";
import { DesiredState } from "../../engine/resources/desired-state.js";
import { onNetwork } from "../../engine/resources/resources.js";
import { configOption } from "../config-option.js";
import { withStoreIfAny } from "../config-store.js";
import { type Column, type Format, formatOption, memberColumns, printBatches } from "../output/printer.js";
import { say } from "../output/say.js";

interface Flags {
  config: string;
  network?: string;
  operator?: string;
  format?: Format;
}

type Amount = "stroopsPerCall" | "stroopsPerMonth" | "stroopsOnce" | "spendableStroops";

/** A table has lumens, and CSV the stroops of the record. */
function amount(header: string, member: Amount): Column<CostRow>[] {
  const lumens = ({ [member]: stroops }: CostRow) => (stroops === null ? null : formatUnits(BigInt(stroops), 7));
  return [
    { header, value: lumens, only: "table" },
    { header: member, value: (row) => row[member], only: "csv" },
  ];
}

const columns: Column<CostRow>[] = [
  ...memberColumns<CostRow>("network", "kind", "id"),
  { header: "payer", value: ({ payer }) => payer, only: "csv" },
  ...memberColumns<CostRow>("basis"),
  { header: "calls/month", value: ({ callsPerMonth }) => callsPerMonth, only: "table" },
  { header: "callsPerMonth", value: ({ callsPerMonth }) => callsPerMonth, only: "csv" },
  ...amount("xlm/call", "stroopsPerCall"),
  ...amount("xlm/month", "stroopsPerMonth"),
  ...amount("xlm once", "stroopsOnce"),
  ...amount("spendable", "spendableStroops"),
  { header: "days left", value: ({ daysLeft }) => daysLeft, only: "table" },
  { header: "daysLeft", value: ({ daysLeft }) => daysLeft, only: "csv" },
  ...memberColumns<CostRow>("note"),
];

function parseAccount(text: string): string {
  if (tryParseAddress(text)?.kind === "account") return text;
  // Commander would quote the value, and a secret key is the likeliest mistake.
  throw new InputError("invalid_account", "--operator must be an account, G…");
}

/** `--operator` is for the networks that name no operator, so it is refused if every network names another. */
function checkOperator(requests: readonly CostRequest[]): void {
  const others = requests.flatMap((request) => {
    const { network, operator } = request;
    const named = namedOperator(request);
    return operator && named && named !== operator ? `the operator of ${network} is ${named}` : [];
  });
  if (others.length === 0) return;
  if (others.length < requests.length) return say(`--operator is not used everywhere: ${others.join(", and ")}.`);
  const hint = "Leave it out. It is for a network where neither a worker nor signer.account names the operator.";
  throw new InputError("invalid_option", `--operator names another account: ${others.join(", and ")}`, { hint });
}

async function rowsOf(config: Config, flags: Flags, store?: Database): Promise<CostRow[]> {
  const database = store && (await formatOf(store)) === STORE_FORMAT ? store : undefined;
  if (store && !database)
    say("The store is not of this version's format, so its history and its workers are left out.");
  const resources = database ? (await DesiredState.load(database, config)).resources : config;
  const { operator } = flags;
  const requests = Object.entries(config.networks)
    .filter(([network]) => network === (flags.network ?? network))
    .map(([network, settings]) => ({
      network,
      settings,
      resources: onNetwork(network, resources),
      database,
      operator,
    }));
  checkOperator(requests);
  const rows: CostRow[] = [];
  for (const request of requests) rows.push(...(await networkCosts(request)));
  return rows;
}

async function cost(flags: Flags): Promise<void> {
  const config = await loadConfig(flags.config);
  if (flags.network !== undefined && !Object.hasOwn(config.networks, flags.network)) {
    const hint = `It has: ${Object.keys(config.networks).join(", ") || "none"}.`;
    throw new InputError("unknown_network", `${flags.config} has no network "${flags.network}"`, { hint });
  }
  const withHistory = await withStoreIfAny(flags.config, (store) => rowsOf(config, flags, store), { readOnly: true });
  const rows = withHistory ?? (await rowsOf(config, flags));
  await printBatches([rows], { format: flags.format, columns });
  if (rows.length === 0) say("Nothing here pays fees: there is no worker to fire, no backstop and no keepAlive.");
  if (rows.some(({ payer }) => payer === null))
    say("Give --operator G… to see how long the paying account's balance lasts.");
}

export function define(command: Command): void {
  command
    .addOption(configOption())
    .option("--network <id>", "only this network of the config")
    .option("--operator <account>", "the account that pays, where the config does not name it", parseAccount)
    .addOption(formatOption())
    .action(cost);
}
