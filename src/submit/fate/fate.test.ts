import { Operation, TransactionBuilder } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { testSubmitter } from "../../../test/support/submitter.js";
import { RpcHistory } from "../../chain/feed/rpc-history.js";
import { SorobanRpcClient } from "../../chain/rpc/client.js";
import { TxSubmitter } from "../tx-submitter.js";

/** One signed call that no node has seen, and other processes that ask about it through faulty nodes. */
async function setUp() {
  const parts = await testSubmitter();
  const { sb, signer, operator, decode } = parts;
  const attempt = await parts.signOnly();
  const clientOf = async (faults) => {
    const node = await sb.addNode(faults);
    return new SorobanRpcClient({ url: node.url, fetch: node.fetch, attempts: 1 });
  };
  const fateThrough = async (faults, archive?) => {
    const options = { client: await clientOf(faults), signer, networkPassphrase: sb.networkPassphrase, archive };
    return new TxSubmitter(options).resolve([attempt]);
  };
  const takeSequence = async () => sb.confirm(await sb.send(operator, [Operation.bumpSequence({ bumpTo: "0" })]));
  const landInStrangersBump = async () => {
    const stranger = sb.createAccount();
    const bump = TransactionBuilder.buildFeeBumpTransaction(
      stranger,
      "500",
      decode(attempt.envelopeXdr),
      sb.networkPassphrase,
    );
    bump.sign(stranger);
    return sb.confirm(await sb.submit(bump));
  };
  return { ...parts, attempt, clientOf, fateThrough, takeSequence, landInStrangersBump };
}

const only = (method: string, faults: object) => ({
  onRequest: (request) => (request.method === method ? faults : undefined),
});

test("a transaction is pending for as long as it can land, and another process can land it in its last ledger", async () => {
  const { sb, submitter, attempt } = await setUp();
  await sb.closeLedgers(4);
  expect(await submitter.resolve([attempt])).toEqual({ kind: "pending" });
  await submitter.resend(attempt);
  const { sequence: ledger } = await sb.closeLedger();
  const feeCharged = Number(sb.transaction(attempt.hash).fee);
  const landed = { kind: "landed", successful: true, hash: attempt.hash, ledger, fee: attempt.fee, feeCharged };
  expect(await submitter.resolve([attempt])).toEqual(landed);
});

test("expiry is proved by a node that has seen the last ledger, with or without history or accounts", async () => {
  const { sb, fateThrough } = await setUp();
  await sb.closeLedgers(5);
  expect(await fateThrough({ lag: 1 })).toEqual({ kind: "pending" });
  expect(await fateThrough({ retention: 1 })).toEqual({ kind: "cannot-land" });
  const noAccounts = only("getLedgerEntries", { httpError: 502 });
  expect(await fateThrough(noAccounts)).toEqual({ kind: "pending" });
  await sb.closeLedger();
  expect(await fateThrough(noAccounts)).toEqual({ kind: "cannot-land" });
  expect(await fateThrough({ ...noAccounts, retention: 1 })).toEqual({ kind: "pending" });
  await expect(fateThrough({ down: true })).rejects.toMatchObject({ retryable: true });
});

test("a landed transaction is not called dead by a lagging lookup, or by NOT_FOUND that raced its ledger", async () => {
  const { sb, submitter, attempt, fateThrough } = await setUp();
  await submitter.resend(attempt);
  const { ledger } = await sb.confirm(attempt.hash);
  await sb.closeLedgers(8);
  expect(await fateThrough(only("getTransaction", { stalledAt: ledger - 1 }))).toEqual({ kind: "pending" });

  const times = { latestLedgerCloseTime: "2", oldestLedgerCloseTime: "1" };
  const notFound = (latestLedger: number) => ({
    result: { status: "NOT_FOUND", latestLedger, oldestLedger: 1, ...times },
  });
  expect(await fateThrough(only("getTransaction", notFound(ledger)))).toEqual({ kind: "pending" });
  // A node that is catching up can take in several ledgers between the two halves of one lookup.
  const once = [notFound(ledger + 3)];
  const catchingUp = { onRequest: ({ method }) => (method === "getTransaction" ? once.pop() : undefined) };
  expect(await fateThrough(catchingUp)).toMatchObject({ kind: "landed", ledger });
});

test("a sequence that another transaction took is proved so a ledger later, long before the bound", async () => {
  const { sb, submitter, attempt, takeSequence } = await setUp();
  await takeSequence();
  expect(await submitter.resolve([attempt])).toEqual({ kind: "pending" });
  await sb.closeLedger();
  expect(await submitter.resolve([attempt])).toEqual({ kind: "cannot-land", sequenceTaken: true });
});

test("any of several envelopes at one sequence is found, and the latest bound counts", async () => {
  const { sb, submitter, attempt, signOnly } = await setUp();
  await sb.closeLedgers(3);
  const later = await signOnly();
  await sb.closeLedgers(3);
  expect(await submitter.resolve([attempt, later])).toEqual({ kind: "pending" });
  await submitter.resend(later);
  await sb.closeLedgers(4);
  expect(await submitter.resolve([attempt, later])).toMatchObject({ kind: "landed", hash: later.hash });
  await expect(submitter.resolve([attempt, await signOnly()])).rejects.toThrow("one source and one sequence");
});

test("it is found inside a stranger's fee bump, which cost the operator nothing, by a node or an archive", async () => {
  const { sb, fateThrough, landInStrangersBump, client } = await setUp();
  const { hash, ledger } = await landInStrangersBump();
  await sb.closeLedgers(8);
  const landed = { kind: "landed", successful: true, hash, ledger, feeCharged: 0 };
  expect(await fateThrough({})).toMatchObject(landed);
  expect(await fateThrough({ retention: 3 }, new RpcHistory(client))).toMatchObject(landed);
});

test("beyond the nodes' history a used sequence is unknown, unless an archive has every ledger", async () => {
  const { sb, fateThrough, takeSequence, client, clientOf } = await setUp();
  await takeSequence();
  await sb.closeLedgers(8);
  expect(await fateThrough({ retention: 3 })).toEqual({ kind: "unknown" });
  expect(await fateThrough({ retention: 3 }, new RpcHistory(await clientOf({ retention: 5 })))).toEqual({
    kind: "unknown",
  });
  expect(await fateThrough({ retention: 3 }, new RpcHistory(client))).toMatchObject({ kind: "cannot-land" });
});

test("a landing that the nodes have dropped is found on an archive node", async () => {
  const { sb, submitter, attempt, fateThrough, clientOf } = await setUp();
  await submitter.resend(attempt);
  const { ledger } = await sb.confirm(attempt.hash);
  await sb.closeLedgers(8);
  const archiveNode = { retention: 3, datastore: {} };
  const history = new RpcHistory(await clientOf(archiveNode));
  expect(await fateThrough(archiveNode, history)).toMatchObject({ kind: "landed", hash: attempt.hash, ledger });
});

test("it is found after its source account has been merged away", async () => {
  const { sb, submitter, attempt, operator } = await setUp();
  await submitter.resend(attempt);
  await sb.confirm(attempt.hash);
  await sb.confirm(await sb.send(operator, [Operation.accountMerge({ destination: sb.createAccount().publicKey() })]));
  await sb.closeLedgers(8);
  expect(await submitter.resolve([attempt])).toMatchObject({ kind: "landed", hash: attempt.hash });
});

test("a node of another network proves nothing, and is sent nothing", async () => {
  const { sb, signer, worker, clientOf, fateThrough } = await setUp();
  await sb.closeLedgers(8);
  const faults = { networkPassphrase: "Another network" };
  await expect(fateThrough(faults)).rejects.toMatchObject({ code: "wrong_network" });
  const submitter = new TxSubmitter({
    client: await clientOf(faults),
    signer,
    networkPassphrase: sb.networkPassphrase,
  });
  const reason = `The node serves "Another network", not "${sb.networkPassphrase}"`;
  expect(await submitter.submit(worker())).toEqual({ status: "failed", retryable: false, reason });
});
