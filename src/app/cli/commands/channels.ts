import { type Command, InvalidArgumentError } from "commander";
import { InputError, SiderealError } from "../../../base/errors.js";
import { SorobanRpcClient } from "../../../chain/rpc/client.js";
import { formatUnits } from "../../../notify/format/amounts.js";
import {
  type AccountStatus,
  type ChannelChange,
  checkAccounts,
  createChannels,
  MAX_CHANNELS,
  mergeChannels,
} from "../../../submit/channels/channels.js";
import { isRemote, openSigner } from "../../../submit/signers/open-signer.js";
import type { NetworkSigner } from "../../../submit/signers/signer.js";
import { loadConfig } from "../../config/load-config.js";
import { declaredOperator } from "../../engine/workers/network-signers.js";
import { addSubcommand } from "../config-option.js";
import { forgetMerged, madeChannels } from "../made-channels.js";
import { type Column, type Format, formatOption, memberColumns, openPrinter, printBatches } from "../output/printer.js";
import { say, sayLines } from "../output/say.js";
import { stopSignal } from "../stop-signal.js";
import { wholeNumber } from "../whole-number.js";

interface Flags {
  config: string;
  network?: string;
  format?: Format;
}

const accountColumns: Column<{ account: string; balance: bigint | null }>[] = [
  { header: "account", value: ({ account }) => account },
  { header: "xlm", value: ({ balance }) => (balance === null ? null : formatUnits(balance, 7)), only: "table" },
  { header: "balance", value: ({ balance }) => balance, only: "csv" },
];

const changeColumns = [...accountColumns, ...memberColumns<ChannelChange>("ledger", "hash")];
const statusColumns = [...accountColumns, ...memberColumns<AccountStatus>("problem")];

function parseXlm(text: string): bigint {
  const [, whole, fraction = ""] = /^(\d{1,11})(?:\.(\d{1,7}))?$/.exec(text) ?? [];
  if (whole !== undefined) return BigInt(whole + fraction.padEnd(7, "0"));
  throw new InvalidArgumentError("Give an amount of XLM, such as 2.5.");
}

async function openNetwork(flags: Flags) {
  const networks = new Map(Object.entries((await loadConfig(flags.config, { only: ["networks"] })).networks));
  const id = flags.network ?? (networks.size === 1 ? [...networks.keys()].join() : "");
  const network = networks.get(id);
  if (!network) {
    const choices = `Choose one with --network: ${[...networks.keys()].join(", ")}.`;
    const problem = flags.network === undefined ? `${networks.size} networks` : `no network "${id}"`;
    throw new InputError("unknown_network", `${flags.config} has ${problem}`, {
      hint: networks.size ? choices : undefined,
    });
  }
  const { passphrase: networkPassphrase, rpc: endpoints, channels, maxFeeStroops } = network;
  const client = new SorobanRpcClient({ endpoints, networkPassphrase });
  /** The workers are read only where it takes them to tell the account, so that their variables need not be set. */
  const declared = async () =>
    network.signer?.account ??
    declaredOperator(await loadConfig(flags.config, { only: ["networks", "specs", "workers"] }), id);
  const signer = async () => openSigner(network, { operator: network.signer?.vault && (await declared()) });
  /** For a command that signs nothing, and so neither calls Vault nor runs a command. */
  const operator = async () => {
    const known = isRemote(network) ? await declared() : await signer();
    if (known) return known;
    throw new InputError("invalid_usage", `${flags.config} does not say whose key the signer of ${id} has`, {
      hint: "Pass --operator, or give the signer its `account`.",
    });
  };
  return { id, client, signer, operator, channels, maxFeeStroops, place: `networks.${id}.channels in ${flags.config}` };
}

/** The config's channels, and those that a daemon has made for this operator. */
async function allChannels(
  { config }: Flags,
  { id, client, channels = [] }: Awaited<ReturnType<typeof openNetwork>>,
  operator: NetworkSigner | string,
): Promise<string[]> {
  const made = await madeChannels({ config, network: id, client, operator });
  return [...new Set([...channels, ...made])];
}

async function printChanges(changes: AsyncIterable<ChannelChange>, format?: Format): Promise<ChannelChange[]> {
  const printer = openPrinter<ChannelChange>({ format, columns: changeColumns });
  const printed = [];
  for await (const change of changes) {
    await printer.print([change]);
    printed.push(change);
  }
  await printer.close();
  return printed;
}

async function create(flags: Flags & { count: number; balance?: bigint }): Promise<void> {
  const { count, balance: balanceStroops, format } = flags;
  const { signer, place, ...network } = await openNetwork(flags);
  if (!network.channels) say("A config that lists channels uses only those, and its daemon makes none by itself.");
  const announce = (accounts: string[]) =>
    sayLines(`Creating these. Add them to ${place}:\n      - ${accounts.join("\n      - ")}`);
  const options = { ...network, signer: await signer(), count, balanceStroops, announce, signal: stopSignal() };
  await printChanges(createChannels(options), format);
}

async function list(named: string[], flags: Flags & { operator?: string }): Promise<void> {
  const network = await openNetwork(flags);
  const { client, place } = network;
  const operator = flags.operator ?? (await network.operator());
  const accounts = named.length > 0 ? named : await allChannels(flags, network, operator);
  if (accounts.length === 0) say(`There are no channels at ${place}, and the daemon has made none.`);
  const statuses = await checkAccounts(client, typeof operator === "string" ? operator : operator.publicKey, accounts);
  await printBatches<AccountStatus>([statuses], { format: flags.format, columns: statusColumns });
  const unusable = statuses.filter(({ problem }) => problem).length;
  if (unusable > 0) throw new SiderealError("unusable_account", `${unusable} of ${statuses.length} cannot be used`);
}

async function merge(named: string[], flags: Flags & { all?: boolean }): Promise<void> {
  if (named.length > 0 === Boolean(flags.all)) {
    throw new InputError("invalid_usage", "Either name the accounts to merge, or pass --all");
  }
  const network = await openNetwork(flags);
  const { id, channels, place } = network;
  const signer = await network.signer();
  const accounts = flags.all ? await allChannels(flags, network, signer) : named;
  const changes = mergeChannels({ ...network, signer, accounts, signal: stopSignal() });
  const merged = await printChanges(changes, flags.format);
  if (merged.length === 0) return say("There was no such account to merge.");
  await forgetMerged(flags.config, id, merged);
  if (!channels) say(`The daemon makes channels again if its workers need them, unless ${place} is [].`);
  else if (merged.some(({ account }) => channels.includes(account))) say(`Remove the merged accounts from ${place}.`);
}

export function define(command: Command): void {
  const subcommand = (name: string, summary: string) =>
    addSubcommand(command, name, summary)
      .option("--network <id>", "a network of the config; needed if it has several")
      .addOption(formatOption());
  subcommand("create", "create accounts that only the operator's key controls")
    .option("--count <n>", `how many, up to ${MAX_CHANNELS}`, wholeNumber(1, MAX_CHANNELS), 1)
    .option("--balance <xlm>", "what each starts with, at least the reserve of 1.5 (default: 2)", parseXlm)
    .action(create);
  subcommand("list", "show each channel's balance, and whether the operator can use it")
    .argument("[accounts...]", "the channels (default: the config's and the daemon's)")
    .addHelpText("after", "\nExits with 1 if a channel cannot be used.")
    .option("--operator <account>", "the operator's G… address, so that no secret is needed")
    .action(list);
  subcommand("merge", "close channels and return their balance to the operator")
    .argument("[accounts...]", "the channels to close")
    .option("--all", "every channel in the config, and every one that the daemon has made")
    .action(merge);
}
