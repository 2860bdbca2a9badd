import type { Keypair } from "@stellar/stellar-sdk";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { AccountReader, type ReadOptions, signerProblem } from "../../submit/channels/accounts.js";
import { isChannel } from "../../submit/channels/channels.js";
import type { StoredChannel } from "./channel-store.js";

/** What the chain says of an operator's channels, all as of one ledger. */
export interface Survey {
  readonly ledger: number;
  /** What the operator's account can spend, in stroops. */
  readonly spendable: bigint;
  /** The channels that the operator's key can send from, stored or not. */
  readonly usable: readonly string[];
  /** Stored accounts that do not exist. */
  readonly absent: readonly string[];
  /** Stored accounts that exist, and why the key cannot sign for each. */
  readonly unusable: readonly { account: string; problem: string }[];
  /** The keys at whose address there is no account, and none is stored. */
  readonly vacant: readonly Keypair[];
}

/** Reads the operator, its stored channels and the addresses of `keys` in one request. */
export async function surveyChannels(
  client: SorobanRpcClient,
  { operator, stored, keys }: { operator: string; stored: readonly StoredChannel[]; keys: readonly Keypair[] },
  options: ReadOptions = {},
): Promise<Survey> {
  const reader = new AccountReader(client);
  const read = (account: string) => reader.read(account, options);
  const known = new Set(stored.map(({ account }) => account));
  const others = keys.filter((key) => !known.has(key.publicKey()));
  const [own, ofStored, ofOthers] = await Promise.all([
    read(operator),
    Promise.all([...known].map(read)),
    Promise.all(others.map((key) => read(key.publicKey()))),
  ]);

  // Anyone can create an account at an address that has been seen before, and that does not make it a channel.
  const usable = ofOthers.filter((account) => isChannel(account, operator)).map(({ id }) => id);
  const absent: string[] = [];
  const unusable: { account: string; problem: string }[] = [];
  for (const account of ofStored) {
    const problem = signerProblem(account, operator, "low");
    if (!account.state) absent.push(account.id);
    else if (problem) unusable.push({ account: account.id, problem });
    else usable.push(account.id);
  }
  const vacant = others.filter((_, index) => !ofOthers[index]?.state);
  return { ledger: own.ledger, spendable: own.state?.spendable ?? 0n, usable: usable.sort(), absent, unusable, vacant };
}

/** How many channels each other operator in the store still has, such as the one before a change of key. */
export async function otherOperators(client: SorobanRpcClient, all: readonly StoredChannel[], own: string) {
  const others: { operator: string; channels: number }[] = [];
  for (const operator of new Set(all.map((channel) => channel.operator))) {
    if (operator === own) continue;
    const stored = all.filter((channel) => channel.operator === operator);
    const { usable } = await surveyChannels(client, { operator, stored, keys: [] });
    if (usable.length > 0) others.push({ operator, channels: usable.length });
  }
  return others;
}
