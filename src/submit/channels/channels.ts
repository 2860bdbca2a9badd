import { Keypair, Operation, type xdr } from "@stellar/stellar-sdk";
import { InputError, SiderealError } from "../../base/errors.js";
import { inPieces } from "../../base/in-pieces.js";
import { silentLogger } from "../../base/logger.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { TipWatcher } from "../../chain/rpc/tip/tip.js";
import { formatUnits } from "../../notify/format/amounts.js";
import { assertSameNetwork } from "../fate/fate.js";
import { FeeCapExceededError, feePolicy } from "../fees/fees.js";
import { InclusionBid } from "../fees/inclusion-bid.js";
import { accountBytes } from "../sending/envelopes.js";
import { DEFAULT_CONFIRM_TIMEOUT_MS, Flight } from "../sending/flight.js";
import { failureOf } from "../sending/submission.js";
import { refuseSecrets } from "../signers/secret-scan.js";
import type { NetworkSigner } from "../signers/signer.js";
import type { AccountState } from "./account-entry.js";
import { BASE_RESERVE_STROOPS } from "./account-entry.js";
import { type AccountRead, AccountReader, signerProblem } from "./accounts.js";

/** Two reserves for the account and one for its signer. */
const MIN_CHANNEL_BALANCE_STROOPS = 3n * BASE_RESERVE_STROOPS;
export const DEFAULT_CHANNEL_BALANCE_STROOPS = 20_000_000n;
export const MAX_CHANNELS = 1000;
/** The most that the daemon bids for making one channel: 500 times the base fee of its two operations. */
export const CHANNEL_FEE_STROOPS = 100_000;
/** An envelope holds 20 signatures, and one is the operator's. */
export const CREATED_AT_ONCE = 19;
const MERGED_AT_ONCE = 100;
const VALID_FOR_LEDGERS = 20;

export interface ChannelOptions {
  client: SorobanRpcClient;
  signer: NetworkSigner;
  maxFeeStroops?: number;
  tip?: TipWatcher;
  signal?: AbortSignal;
}

export interface AccountStatus {
  account: string;
  /** In stroops. Null when the account does not exist. */
  balance: bigint | null;
  /** Why the operator cannot use it. Null when it can. */
  problem: string | null;
}

export interface ChannelChange {
  account: string;
  /** What it was given, or what it gave back, in stroops. */
  balance: bigint;
  hash: string;
  ledger: number;
}

function readAll(client: SorobanRpcClient, ids: readonly string[], signal: AbortSignal | undefined) {
  refuseSecrets(ids, "The list of accounts");
  const accounts = new AccountReader(client);
  return Promise.all([...new Set(ids)].map((id) => accounts.read(id, { signal })));
}

const xlm = (stroops: bigint) => formatUnits(stroops, 7);

/**
 * Says for each channel or fee account whether it exists and lists the operator's key as a signer. Needs no key.
 *
 * @example
 * const unusable = (await checkAccounts(client, signer.publicKey, channels)).filter(({ problem }) => problem);
 */
export async function checkAccounts(
  client: SorobanRpcClient,
  operator: string,
  accounts: readonly string[],
  signal?: AbortSignal,
): Promise<AccountStatus[]> {
  accountBytes(operator);
  return (await readAll(client, accounts, signal)).map((read) => ({
    account: read.id,
    balance: read.state?.balance ?? null,
    problem: signerProblem(read, operator, "low") ?? null,
  }));
}

async function readOperator({ client, signer, tip, signal }: ChannelOptions): Promise<AccountRead> {
  await assertSameNetwork(client, signer.networkPassphrase, signal);
  return new AccountReader(client).read(signer.publicKey, { minLedger: tip?.latest?.sequence, signal });
}

function stateOf({ id, state }: AccountRead): AccountState {
  if (state) return state;
  throw new InputError("unusable_account", `The operator's account ${id} does not exist on this network`);
}

interface Sending {
  /** The operator's account, with the sequence to follow. */
  operator: AccountRead;
  operations: xdr.Operation[];
  cosigners?: readonly Keypair[];
  lastLedger?: number;
}

/** Sends classic operations from the operator's account, and throws unless they succeed. */
async function land(options: ChannelOptions & { tip: TipWatcher }, sending: Sending) {
  const { client, signer, tip, signal } = options;
  const { operator, operations, cosigners, lastLedger = operator.ledger + VALID_FOR_LEDGERS } = sending;
  const { ledger } = operator;
  const cap = feePolicy(options).maxFeeStroops;
  const bid = await new InclusionBid(client, "inclusionFee").at(ledger, signal);
  if (bid * operations.length > cap) throw new FeeCapExceededError(bid * operations.length, cap);
  const context = {
    client,
    signer,
    tip,
    accounts: new AccountReader(client),
    networkPassphrase: signer.networkPassphrase,
    logger: silentLogger,
    confirmTimeoutMs: DEFAULT_CONFIRM_TIMEOUT_MS,
  };
  const place = { source: signer.publicKey, sequence: stateOf(operator).sequence + 1n };
  const bounds = { signedAtLedger: ledger, maxLedger: lastLedger + 1 };
  const content = { purpose: "call" as const, operations: operations.map((operation) => operation.toXdr()) };
  const draft = { ...content, ...place, ...bounds, cosigners, resourceFee: 0, cap };
  const end = await new Flight(context, draft, bid, { signal }).run();
  if (end.kind === "landed" && end.successful) return { hash: end.hash, ledger: end.ledger };
  const { reason, retryable, hash } = failureOf(end, "transaction");
  const hint = retryable
    ? "It changed no channel."
    : `The transaction ${hash} may still land. List the accounts to see.`;
  throw new SiderealError("channels_failed", reason, { retryable, hint });
}

function creation(keys: readonly Keypair[], operator: string, balance: bigint): xdr.Operation[] {
  // The SDK takes decimal XLM without separators.
  const startingBalance = xlm(balance).replaceAll(",", "");
  const signer = { ed25519PublicKey: operator, weight: 1 };
  return keys.flatMap((key) => [
    Operation.createAccount({ destination: key.publicKey(), startingBalance }),
    Operation.setOptions({ source: key.publicKey(), masterWeight: 0, signer }),
  ]);
}

/**
 * Makes these keys' accounts into channels, in one transaction that cannot land after `lastLedger`. The caller has
 * recorded the accounts, and has read the operator's since it took the lease on it. Throws unless they were made.
 */
export async function openChannels(
  options: ChannelOptions & { tip: TipWatcher },
  operator: AccountRead,
  keys: readonly Keypair[],
  lastLedger: number,
): Promise<void> {
  const maxFeeStroops = Math.min(feePolicy(options).maxFeeStroops, keys.length * CHANNEL_FEE_STROOPS);
  const operations = creation(keys, operator.id, DEFAULT_CHANNEL_BALANCE_STROOPS);
  await land({ ...options, maxFeeStroops }, { operator, operations, cosigners: keys, lastLedger });
}

/**
 * Creates channel accounts that only the operator's key controls. Each one's own key signs the transaction that
 * creates the account and disables that key, and is then dropped. `announce` gets the ids before anything is sent.
 *
 * @example
 * for await (const { account } of createChannels({ client, signer, count: 10, announce: console.error })) save(account);
 */
export async function* createChannels(
  options: ChannelOptions & { count: number; balanceStroops?: bigint; announce(accounts: string[]): unknown },
): AsyncGenerator<ChannelChange> {
  const { client, signer, count, balanceStroops: balance = DEFAULT_CHANNEL_BALANCE_STROOPS } = options;
  if (!Number.isInteger(count) || count < 1 || count > MAX_CHANNELS) {
    throw new InputError("invalid_option", `The count must be from 1 to ${MAX_CHANNELS}, not ${count}`);
  }
  if (balance < MIN_CHANNEL_BALANCE_STROOPS) {
    const least = xlm(MIN_CHANNEL_BALANCE_STROOPS);
    throw new InputError("invalid_option", `A channel needs at least ${least} XLM for its reserve`);
  }
  const { spendable } = stateOf(await readOperator(options));
  if (spendable <= balance * BigInt(count)) {
    const needed = `${xlm(balance * BigInt(count))} XLM and fees`;
    const message = `The channels need ${needed}, and the operator can spend ${xlm(spendable)} XLM`;
    throw new SiderealError("insufficient_balance", message);
  }
  const watched = { ...options, tip: options.tip ?? new TipWatcher(client) };
  for (let left = count; left > 0; left -= CREATED_AT_ONCE) {
    const keys = Array.from({ length: Math.min(left, CREATED_AT_ONCE) }, () => Keypair.random());
    const accounts = keys.map((key) => key.publicKey());
    await options.announce([...accounts]);
    const operations = creation(keys, signer.publicKey, balance);
    const landed = await land(watched, { operator: await readOperator(watched), operations, cosigners: keys });
    yield* accounts.map((account) => ({ account, balance, ...landed }));
  }
}

/** Whether an account exists, and answers to the operator's key and to no other. */
export function isChannel(read: AccountRead, operator: string): boolean {
  return read.id !== operator && read.state?.signerCount === 1 && !signerProblem(read, operator, "high");
}

/** An account that anyone else can sign for may hold someone else's money. */
function assertMergeable(read: AccountRead, operator: string): void {
  if (isChannel(read, operator)) return;
  const problem =
    signerProblem(read, operator, "high") ??
    `${read.id} is not a channel: its own key must be disabled, and the operator's its only signer`;
  throw new InputError("not_a_channel", problem, { hint: "Nothing was merged." });
}

/**
 * Closes channels and returns their whole balance to the operator. Those that are already gone are passed over.
 *
 * @example
 * for await (const { account, balance } of mergeChannels({ client, signer, accounts })) console.log(account, balance);
 */
export async function* mergeChannels(
  options: ChannelOptions & { accounts: readonly string[] },
): AsyncGenerator<ChannelChange> {
  const { client, signer, signal } = options;
  const channels = (await readAll(client, options.accounts, signal)).filter(({ state }) => state);
  for (const channel of channels) assertMergeable(channel, signer.publicKey);
  const watched = { ...options, tip: options.tip ?? new TipWatcher(client) };
  for (const batch of inPieces(channels, MERGED_AT_ONCE)) {
    const operations = batch.map(({ id }) => Operation.accountMerge({ source: id, destination: signer.publicKey }));
    const landed = await land(watched, { operator: await readOperator(watched), operations });
    yield* batch.map(({ id, state }) => ({ account: id, balance: state?.balance ?? 0n, ...landed }));
  }
}
