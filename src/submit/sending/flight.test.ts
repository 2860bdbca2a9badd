import { Operation, xdr } from "@stellar/stellar-sdk";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { testSubmitter } from "../../../test/support/submitter.js";
import { ContractError, defineContract } from "../../sandbox/index.js";

const method = "sendTransaction";

test.each([
  ["its answer is lost", { loseAnswer: true }, 1],
  ["a proxy answers 502", { httpError: 502 }, 1],
  ["the node says TRY_AGAIN_LATER", { tryAgainLater: true }, 2],
  ["the node drops it", { dropTransactions: true }, 2],
])("one envelope lands once when %s", async (_, fault, ledgers) => {
  const { sb, node, submitter, worker, journal, journalled, total } = await testSubmitter();
  node.failNext(fault, { method });
  const ledger = sb.latest.sequence + ledgers;
  expect(await submitter.submit(worker(), [], { journal })).toMatchObject({ status: "submitted", ledger });
  expect([journalled.length, await total()]).toEqual([1, 1]);
});

test("a lost transaction is retryable only once its bound has passed, and no higher fee is offered for it", async () => {
  const { sb, node, submitter, worker, journal, journalled, decode } = await testSubmitter({ validForLedgers: 4 });
  node.faults = { dropTransactions: true };
  const last = sb.latest.sequence + 4;
  const outcome = await submitter.submit(worker(), [], { journal });
  const reason = `The transaction expired at ledger ${last}`;
  expect(outcome).toEqual({ status: "failed", retryable: true, reason, hash: journalled[0].hash });
  expect([sb.latest.sequence, journalled.length]).toEqual([last, 1]);
  await expect(sb.submit(decode(journalled[0].envelopeXdr))).rejects.toThrow(/late/i);
});

test("the first bid follows recent fees", async () => {
  const { sb, submitter, worker, journal, journalled } = await testSubmitter();
  sb.conditions.surgeFee = 700;
  await submitter.submit(worker());
  const { fee } = await submitter.submit(worker(), [], { journal });
  expect(journalled).toHaveLength(1);
  expect(fee.totalStroops - fee.resourceFeeStroops).toBeGreaterThanOrEqual(700);
});

test.each([
  [true, "submitted"],
  [false, "failed"],
])("after a surge above the cap, a call with trimPadding %s is %s", async (trimPadding, status) => {
  const { sb, submitter, worker, contractId } = await testSubmitter({ trimPadding });
  sb.conditions.surgeFee = 20_000_000;
  await sb.call(sb.createAccount(), contractId, "tick", []);
  sb.conditions.surgeFee = undefined;
  expect(await submitter.submit(worker())).toMatchObject({ status });
});

test("an outbid transaction is replaced by fee bumps of ten times its bid, each journalled before it is sent", async () => {
  const { sb, node, submitter, worker, journalled, total } = await testSubmitter();
  sb.conditions.surgeFee = 5000;
  const journal = async (attempt) => {
    expect(JSON.stringify(node.requests)).not.toContain(attempt.envelopeXdr);
    return journalled.push(attempt) > 0;
  };
  const outcome = await submitter.submit(worker(), [], { journal });
  expect(journalled.map(({ fee }) => fee - outcome.fee.resourceFeeStroops)).toEqual([100, 2000, 20_000]);
  expect(new Set(journalled.map(({ innerHash }) => innerHash)).size).toBe(1);
  expect(outcome).toMatchObject({ hash: journalled[2].hash, fee: { totalStroops: journalled[2].fee } });
  expect(await total()).toBe(1);
});

test("no replacement goes out when the journal declines it", async () => {
  const { sb, node, submitter, worker, journal, journalled } = await testSubmitter();
  sb.conditions.surgeFee = 5000;
  const onlyFirst = async (attempt) => journalled.length === 0 && journal(attempt);
  expect(await submitter.submit(worker(), [], { journal: onlyFirst })).toMatchObject({ retryable: true });
  const sent = node.requests.filter((request) => request.method === method).map(({ params }) => params.transaction);
  expect(new Set(sent)).toEqual(new Set([journalled[0].envelopeXdr]));
});

test("no replacement goes over the cap", async () => {
  const { sb, submitter, worker, journal, journalled, signOnly } = await testSubmitter();
  const maxFeeStroops = (await signOnly()).fee + 10_000;
  sb.conditions.surgeFee = 5000;
  const outcome = await submitter.submit(worker(), [], { journal, maxFeeStroops });
  expect(outcome).toMatchObject({ retryable: true, reason: expect.stringContaining(`fee cap of ${maxFeeStroops}`) });
  expect(journalled.slice(1).map(({ fee }) => fee - journalled[0].fee)).toEqual([0, 1900]);
});

test("txInsufficientFee is answered at once, at the same sequence, with more than the node asked for", async () => {
  const { sb, node, submitter, worker, journalled } = await testSubmitter();
  const journal = async (attempt) => {
    // A TransactionResult: the fee that would do, then txINSUFFICIENT_FEE.
    const result = Buffer.alloc(16);
    result.writeBigInt64BE(BigInt(attempt.fee + 900));
    result.writeInt32BE(-9, 8);
    const tip = { latestLedger: sb.latest.sequence, latestLedgerCloseTime: String(sb.latest.closeTime) };
    const answer = { status: "ERROR", hash: attempt.hash, errorResultXdr: result.toString("base64"), ...tip };
    if (journalled.push(attempt) === 1) node.failNext({ result: answer }, { method });
    return true;
  };
  const ledger = sb.latest.sequence + 1;
  const outcome = await submitter.submit(worker(), [], { journal });
  expect(journalled).toMatchObject([{}, { sequence: journalled[0].sequence, fee: journalled[0].fee + 1900 }]);
  expect(outcome).toMatchObject({ status: "submitted", ledger, hash: journalled[1].hash });
});

test("too little refundable fee is simulated again", async () => {
  const { sb, node, submitter, worker, beforeNextClose } = await testSubmitter({ feeMultiplier: 1 });
  beforeNextClose(() => (sb.conditions.rentFactor = 5));
  expect(await submitter.submit(worker({ functionName: "bump" }), ["w"])).toMatchObject({ status: "submitted" });
  expect([node.count("simulateTransaction"), node.count(method)]).toEqual([2, 2]);
});

test("a call that fails in a ledger says why, and may be retried", async () => {
  const { sb, submitter, worker } = await testSubmitter();
  const now = sb.latest.sequence;
  const run = (env) => {
    if (env.ledger.sequence > now) throw new ContractError(1);
  };
  const outcome = await submitter.submit(
    worker({ targetContractId: sb.deploy(defineContract({ functions: { tick: { run } } })) }),
  );
  expect(outcome).toMatchObject({
    retryable: true,
    reason: `The call failed in ledger ${now + 1}: invokeHostFunctionTrapped, Error(Contract, #1)`,
  });
  expect(sb.transaction(outcome.hash).status).toBe("FAILED");
});

test("when another transaction takes the sequence it signs at the next, but not for a caller with a journal", async () => {
  const { sb, submitter, worker, journal, journalled, operator, total } = await testSubmitter();
  const rival = () => sb.send(operator, [Operation.bumpSequence({ bumpTo: "0" })]);
  await rival();
  expect(await submitter.submit(worker())).toMatchObject({ status: "submitted" });
  await rival();
  const outcome = await submitter.submit(worker(), [], { journal });
  expect(outcome).toMatchObject({
    retryable: true,
    reason: expect.stringContaining(`Sequence ${journalled[0].sequence}`),
  });
  expect([journalled.length, await total()]).toEqual([1, 1]);
});

test("a failure between building and sending does not block the next job", async () => {
  const { node, submitter, worker, total } = await testSubmitter();
  expect(await submitter.submit(worker(), [], { journal: async () => false })).toEqual({
    status: "failed",
    retryable: true,
    reason: "The journal declined the transaction, so it was not sent",
  });
  // A journal that throws may have kept the envelope, for another process to send.
  const broken = await submitter.submit(worker(), [], { journal: () => Promise.reject(new Error("disk full")) });
  expect(broken).toMatchObject({
    retryable: false,
    hash: expect.any(String),
    reason: expect.stringContaining("disk full"),
  });
  expect(node.count(method)).toBe(0);
  expect(await submitter.submit(worker())).toMatchObject({ status: "submitted" });
  expect(await total()).toBe(1);
});

test("an abort in flight is not retryable, and gives the hash of what then lands", async () => {
  const { sb, submitter, worker, beforeNextClose } = await testSubmitter();
  const stop = new AbortController();
  beforeNextClose(() => stop.abort());
  const outcome = await submitter.submit(worker(), [], { signal: stop.signal });
  expect(outcome).toMatchObject({
    status: "failed",
    retryable: false,
    reason: "Stopped while the transaction was in flight",
  });
  expect(await sb.confirm(outcome.hash)).toMatchObject({ status: "SUCCESS" });
});

test("nodes that will not tell its fate leave it in doubt", async () => {
  const { sb, node, submitter, worker } = await testSubmitter();
  node.faults = { onRequest: (request) => (request.method === "getTransaction" ? { httpError: 503 } : undefined) };
  const outcome = await submitter.submit(worker());
  expect(outcome).toMatchObject({ retryable: false, reason: expect.stringMatching(/^No node would tell.*503/) });
  expect(sb.transaction(outcome.hash).status).toBe("SUCCESS");
  const sent = node.requests.filter((request) => request.method === method).map(({ params }) => params.transaction);
  expect(new Set(sent).size).toBe(1);
});

test("a minute without a ledger leaves it in doubt", async () => {
  const { submitter, worker, beforeNextClose } = await testSubmitter();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  beforeNextClose(() => vi.advanceTimersByTime(60_000));
  const reason = "No new ledger was seen for 60000 ms";
  expect(await submitter.submit(worker())).toMatchObject({ retryable: false, reason, hash: expect.any(String) });
});

test("under random faults a call is submitted only if it landed once, and retryable only if it never lands", async () => {
  const { sb, node, submitter, worker, journal, journalled, contractId } = await testSubmitter();
  const kinds = [
    {},
    {},
    {},
    { loseAnswer: true },
    { httpError: 502 },
    { lag: 2 },
    { dropTransactions: true },
    { tryAgainLater: true },
  ];
  const faults = fc.sample(fc.constantFrom(...kinds), { seed: 4, numRuns: 997 });
  const outcomes = [];
  for (let job = 0; job < 40; job++) {
    sb.conditions.surgeFee = job % 4 === 0 ? 100 * 3 ** (job / 4) : 100;
    node.faults = { onRequest: () => faults[node.requests.length % faults.length] };
    outcomes.push(
      await submitter.submit(worker({ functionName: "bump" }), [xdr.ScVal.scvString(`${job}`)], { journal }),
    );
    // Whoever holds a copy of an envelope may send it at any later time.
    node.faults = {};
    sb.conditions.surgeFee = 100;
    for (const attempt of journalled.splice(0)) await submitter.resend(attempt);
    await sb.closeLedger();
  }
  const counts = await Promise.all(
    outcomes.map(async (_, job) => Number(await sb.view(contractId, "count", [`${job}`]))),
  );
  expect(outcomes.map((outcome) => outcome.status === "submitted" || !outcome.retryable)).toEqual(counts.map(Boolean));
  expect(new Set(counts)).toEqual(new Set([0, 1]));
  expect(outcomes.some(({ hash, retryable }) => hash && retryable)).toBe(true);
});

test("an envelope that the network will never take fails at once, and one that reached no node may be retried", async () => {
  const { sb, node, client, submitter, worker, beforeNextClose } = await testSubmitter();
  const send = client.sendTransaction.bind(client);
  client.sendTransaction = (envelope) => {
    const tampered = Buffer.from(envelope, "base64");
    tampered[tampered.length - 1] ^= 1;
    return send(tampered.toString("base64"));
  };
  const { sequence } = sb.latest;
  expect(await submitter.submit(worker())).toMatchObject({
    retryable: false,
    reason: expect.stringContaining("txBadAuth"),
  });
  expect(sb.latest.sequence).toBe(sequence);

  client.sendTransaction = send;
  node.faults = { onRequest: (request) => (request.method === method ? { rateLimit: {} } : undefined) };
  const stop = new AbortController();
  beforeNextClose(() => stop.abort());
  const outcome = await submitter.submit(worker(), [], { signal: stop.signal });
  expect(outcome).toEqual({ status: "failed", retryable: true, reason: expect.stringContaining("reached no node") });
});
