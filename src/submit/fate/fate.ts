import { InputError, SiderealError } from "../../base/errors.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { skipMuxedAccount } from "../../chain/xdr/skip.generated.js";
import { walk } from "../../chain/xdr/walk.js";
import type { AccountReader, ReadOptions } from "../channels/accounts.js";
import { bodyIn, transactionHash } from "../sending/envelopes.js";
import type { Fate, SignedAttempt } from "../submitter.js";
import { hostErrors, summarize } from "./results.js";

export interface FateSources {
  client: SorobanRpcClient;
  accounts: AccountReader;
  networkPassphrase: string;
  archive?: LedgerHistory | undefined;
}

type Attempts = readonly SignedAttempt[];

const PENDING: Fate = { kind: "pending" };
const CANNOT_LAND: Fate = { kind: "cannot-land" };

/** A node of another network would refuse every signature, and would prove any transaction dead. */
export async function assertSameNetwork(client: SorobanRpcClient, expected: string, signal: AbortSignal | undefined) {
  const served = await client.networkPassphrase(signal);
  if (served !== expected) throw new InputError("wrong_network", `The node serves "${served}", not "${expected}"`);
}

/** The result of a fee bump does not carry the outer hash, and the node echoes whichever hash was asked for. */
function landedEnvelope(attempts: Attempts, asked: SignedAttempt, landedXdr: string, passphrase: string) {
  const ours = attempts.find((attempt) => attempt.envelopeXdr === landedXdr);
  const body = ours ? undefined : bodyIn(landedXdr);
  if (!body) {
    const { hash, fee } = ours ?? asked;
    return { hash, fee, paidByStranger: false };
  }
  if (body.kind === "transaction") {
    const fee = body.bytes.readUInt32BE(walk(body.bytes, 0, skipMuxedAccount));
    return { hash: asked.innerHash, fee, paidByStranger: false };
  }
  const hash = transactionHash(passphrase, body).toString("hex");
  const same = attempts.find((attempt) => attempt.hash === hash);
  return { hash, fee: (same ?? asked).fee, paidByStranger: !same };
}

/** Undefined when the archive has the whole span and none of the envelopes is in it. */
async function searchArchive(
  archive: LedgerHistory,
  attempts: Attempts,
  span: { from: number; to: number },
  signal: AbortSignal | undefined,
): Promise<Fate | undefined> {
  try {
    for await (const { sequence, transactions } of archive.transactions(span, signal)) {
      for (const { hash, innerHash, status, feeCharged } of transactions) {
        const attempt =
          attempts.find((one) => one.hash === hash) ?? attempts.find((one) => one.innerHash === innerHash);
        if (!attempt) continue;
        const paid = hash === attempt.hash || hash === innerHash ? Number(feeCharged) : 0;
        const successful = status === "SUCCESS";
        return { kind: "landed", successful, hash, ledger: sequence, fee: attempt.fee, feeCharged: paid };
      }
    }
    return undefined;
  } catch (error) {
    if (error instanceof SiderealError && /^ledger_(missing|undecodable)$/.test(error.code)) return { kind: "unknown" };
    throw error;
  }
}

/**
 * Establishes from the chain what became of envelopes that share a source and a sequence. Each step relies only on the
 * ledger number inside the answer that it reads, so a lagging node can delay the proof and cannot falsify it.
 */
export async function resolveFate(
  { client, accounts, archive, networkPassphrase }: FateSources,
  attempts: Attempts,
  options: ReadOptions,
): Promise<Fate> {
  const [first] = attempts;
  if (!first || attempts.some((one) => one.sourceAccount !== first.sourceAccount || one.sequence !== first.sequence)) {
    throw new InputError("mixed_attempts", "A fate is that of one or more envelopes with one source and one sequence");
  }
  await assertSameNetwork(client, networkPassphrase, options.signal);
  const earliest = Math.min(...attempts.map((attempt) => attempt.signedAtLedger)) + 1;
  /** The last ledger that can hold one of them. */
  let last = Math.max(...attempts.map((attempt) => attempt.maxLedger)) - 1;

  // Accounts come from stellar-core and lookups from the node's own database, so either may work without the other.
  const account = await accounts.read(first.sourceAccount, options).catch(() => undefined);
  if (account?.state) {
    if (account.state.sequence < BigInt(first.sequence)) return account.ledger >= last ? CANNOT_LAND : PENDING;
    last = Math.min(last, account.state.lastModifiedLedger);
  }

  // Anyone can wrap a transaction in a fee bump of their own, and then only the inner hash finds it.
  const distinct = new Map(attempts.map((attempt) => [attempt.innerHash, attempt]));
  let oldest = 0;
  let answeredPastLast = true;
  // A node looks a hash up before it reads its latest ledger, so NOT_FOUND may name a ledger that holds the
  // transaction. Hence the ledger of margin, and the second round, which starts after the first has seen that ledger.
  for (let round = 0; round < 2 && answeredPastLast; round++) {
    for (const [innerHash, attempt] of distinct) {
      const found = await client.getTransaction(innerHash, options);
      if (found.status !== "NOT_FOUND") {
        const { hash, fee, paidByStranger } = landedEnvelope(attempts, attempt, found.envelopeXdr, networkPassphrase);
        const { code, feeCharged = fee } = summarize(found.resultXdr) ?? {};
        const successful = found.status === "SUCCESS";
        const paid = paidByStranger ? 0 : feeCharged;
        const landed = { kind: "landed", successful, hash, ledger: found.ledger, fee, feeCharged: paid } as const;
        if (successful) return landed;
        return { ...landed, resultCode: code, hostError: hostErrors(found.diagnosticEventsXdr).at(-1)?.text };
      }
      answeredPastLast &&= found.latestLedger > last;
      oldest = Math.max(oldest, found.oldestLedger);
    }
  }
  if (!answeredPastLast) return PENDING;
  const absent: Fate = account?.state ? { kind: "cannot-land", sequenceTaken: true } : CANNOT_LAND;
  if (oldest <= earliest || last < earliest) return absent;
  if (archive) {
    const forgotten = { from: earliest, to: Math.min(last, oldest - 1) };
    const fate = await searchArchive(archive, attempts, forgotten, options.signal);
    if (fate?.kind !== "unknown") return fate ?? absent;
  }
  // Without the account it is not known that the sequence was used, and the next read may still show that it was not.
  return account ? { kind: "unknown" } : PENDING;
}
