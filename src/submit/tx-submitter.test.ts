import { inspect } from "node:util";
import { Account, Asset, Keypair, Networks, Operation, xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { cooldown, guarded } from "../../test/support/sandbox.js";
import { testSubmitter } from "../../test/support/submitter.js";
import type { Notice } from "../notify/notice.js";
import { ContractError, defineContract } from "../sandbox/index.js";
import { TxSubmitter } from "./tx-submitter.js";

describe("a call that lands", () => {
  test("is bounded, priced in its Soroban data, and reported with its envelope's fee", async () => {
    const { sb, submitter, worker, journal, journalled, decode, total, operator } = await testSubmitter({
      feeMultiplier: 2,
    });
    const [signedAt, before] = [sb.latest.sequence, sb.balance(operator.publicKey())];
    const outcome = await submitter.submit(worker(), undefined, { journal });

    const sent = decode(journalled[0].envelopeXdr);
    expect(outcome).toMatchObject({
      status: "submitted",
      hash: Buffer.from(sent.hash()).toString("hex"),
      ledger: signedAt + 1,
    });
    const resourceFee = Number(sent.tx.ext.value.resourceFee);
    expect(resourceFee).toBe(outcome.fee.simulatedResourceFeeStroops * 2);
    expect([outcome.fee.totalStroops, Number(sent.fee)]).toEqual([resourceFee + 100, resourceFee + 100]);
    expect(sent.ledgerBounds.maxLedger).toBe(signedAt + 6);
    expect(BigInt(outcome.feeCharged)).toBe(before - sb.balance(operator.publicKey()));
    expect(await total()).toBe(1);
  });

  test("takes arguments by position, by name, as ScVals, or from buildArgs at the latest ledger", async () => {
    const { sb, submitter, worker, contractId } = await testSubmitter();
    const bump = worker({
      functionName: "bump",
      buildArgs: (state) => [`at ${state.ledgerSequence} ${state.closeTimeUnix}`],
    });
    const built = `at ${sb.latest.sequence} ${sb.latest.closeTime}`;
    for (const args of [undefined, ["w"], { window: "w" }, [xdr.ScVal.scvString("w")]])
      await submitter.submit(bump, args);
    expect(
      [await sb.view(contractId, "count", [built]), await sb.view(contractId, "count", ["w"])].map(Number),
    ).toEqual([1, 3]);
  });

  test("calls from one account take turns, and one that is aborted in line sends nothing", async () => {
    const { submitter, worker, total, node } = await testSubmitter();
    const stop = new AbortController();
    const outcomes = [undefined, stop.signal, undefined].map((signal) => submitter.submit(worker(), [], { signal }));
    stop.abort();
    const [first, aborted, last] = await Promise.all(outcomes);
    expect(aborted).toEqual({ status: "failed", reason: "Stopped before anything was sent", retryable: true });
    expect([last.ledger - first.ledger, await total(), node.count("sendTransaction")]).toEqual([1, 2, 2]);
  });

  test("is submitted even if neither its meta, its result nor its envelope can be decoded", async () => {
    const { client, submitter, worker } = await testSubmitter();
    const lookUp = client.getTransaction.bind(client);
    const garbage = { resultMetaXdr: "////", resultXdr: "////", envelopeXdr: "////" };
    client.getTransaction = async (...args) => ({ ...(await lookUp(...args)), ...garbage });
    expect(await submitter.submit(worker())).toMatchObject({ status: "submitted" });
  });

  test("has its fee paid by the worker's fee account, unless the worker is a stranger's", async () => {
    const { sb, submitter, worker, journal, journalled, decode, operator } = await testSubmitter();
    const payer = sb.createAccount();
    const feeBump = { sourceAccount: payer.publicKey(), maxFeeStroops: 5_000_000 };
    expect((await submitter.submit(worker({ feeBump }))).reason).toMatch(
      "does not list the operator's key as a signer",
    );
    expect((await submitter.submit(worker({ feeBump, operator: payer.publicKey() }))).status).toBe("submitted");

    const signer = { ed25519PublicKey: operator.publicKey(), weight: 1 };
    await sb.confirm(await sb.send(payer, [Operation.setOptions({ signer })]));
    const before = sb.balance(operator.publicKey());
    const outcome = await submitter.submit(worker({ feeBump }), [], { journal });
    const sent = decode(journalled[0].envelopeXdr);
    expect(sent.feeSource).toBe(payer.publicKey());
    expect(outcome.hash).toBe(Buffer.from(sent.hash()).toString("hex"));
    expect([outcome.fee.totalStroops, Number(sent.fee)]).toEqual(Array(2).fill(outcome.fee.resourceFeeStroops + 200));
    expect(sb.balance(operator.publicKey())).toBe(before);
  });

  test.each([
    ["by itself", {}, ["call"]],
    ["by a restore first, when the node asks for one", { restorePreamble: true }, ["restore", "call"]],
  ])("brings an archived contract back %s", async (_, faults, purposes) => {
    const { sb, node, submitter, worker, journal, journalled, contractId } = await testSubmitter();
    sb.archive(contractId);
    node.faults = faults;
    expect(await submitter.submit(worker(), [], { journal })).toMatchObject({ status: "submitted" });
    expect(journalled.map(({ purpose }) => purpose)).toEqual(purposes);
  });
});

describe("a call that is not signed", () => {
  test("is rejected with the contract's code and its name, also when another contract raised it", async () => {
    const { sb, submitter, worker } = await testSubmitter();
    const refuse = () => {
      throw new ContractError(7);
    };
    const inner = sb.deploy(defineContract({ errors: { Paused: 7 }, functions: { tick: { run: refuse } } }));
    const outer = sb.deploy(
      defineContract({ errors: { NotDue: 7 }, functions: { tick: { run: (env) => env.call(inner, "tick", []) } } }),
    );
    expect(await submitter.submit(worker({ targetContractId: inner }))).toEqual({
      status: "contract_rejected",
      reason: "The contract refused with Error(Contract, #7): Paused",
      code: 7,
      name: "Paused",
    });
    expect(await submitter.submit(worker({ targetContractId: outer }))).toMatchObject({
      code: 7,
      name: "Paused",
      raisedBy: inner,
    });
  });

  test("is rejected during a contract's cooldown, and not before it", async () => {
    const { sb, submitter, worker } = await testSubmitter();
    const distribute = worker({ targetContractId: sb.deploy(cooldown), functionName: "distribute" });
    const outcomes = await Promise.all([submitter.submit(distribute), submitter.submit(distribute)]);
    expect(outcomes).toMatchObject([{ status: "submitted" }, { status: "contract_rejected", code: 1000 }]);
  });

  test.each([
    ["HostError: Error(WasmVm, InvalidAction)\n\nEvent log (newest first):\n 0: Error(Contract, #3)", false],
    ["HostError: Error(Auth, InvalidAction)", false],
    ["HostError: Error(Budget, ExceededLimit)", false],
    ["HostError: Error(Storage, ExceededLimit)", false],
    ["Could not unmarshal transaction", false],
    ["preflight queue full", true],
  ])("fails on %j", async (error, retryable) => {
    const { sb, node, submitter, worker } = await testSubmitter();
    const result = { error, latestLedger: sb.latest.sequence };
    node.faults = { onRequest: ({ method }) => (method === "simulateTransaction" ? { result } : {}) };
    const reason = expect.stringContaining(error.split("\n")[0]);
    expect(await submitter.submit(worker())).toEqual({ status: "failed", reason, retryable });
  });

  test("is one that spends the operator's funds, or needs a user's authorization", async () => {
    const { sb, submitter, worker, journal, journalled, operator } = await testSubmitter();
    const user = sb.createAccount().publicKey();
    const transfer = worker({
      targetContractId: Asset.native().contractId(sb.networkPassphrase),
      functionName: "transfer",
    });
    const act = worker({ targetContractId: sb.deploy(guarded), functionName: "act" });
    const outcomes = [
      await submitter.submit(transfer, [operator.publicKey(), user, 5n], { journal }),
      await submitter.submit(act, [user], { journal }),
    ];
    expect(outcomes).toEqual([
      {
        status: "failed",
        retryable: false,
        reason: expect.stringContaining("authorization of the operator's own account"),
      },
      { status: "failed", retryable: false, reason: expect.stringContaining(`authorization of ${user}`) },
    ]);
    expect(journalled).toEqual([]);
  });

  test("is one that needs credentials of a kind that no release knows yet", async () => {
    const { sb, node, submitter, worker } = await testSubmitter();
    const results = [{ xdr: "AAAAAQ==", auth: [Buffer.of(0, 0, 0, 99).toString("base64")] }];
    const result = { results, transactionData: "AAAA", minResourceFee: "1", latestLedger: sb.latest.sequence };
    node.failNext({ result }, { method: "simulateTransaction" });
    const reason = expect.stringContaining("authorization of an address that this release cannot read");
    expect(await submitter.submit(worker())).toEqual({ status: "failed", retryable: false, reason });
  });

  test("is one over any of the three caps, and may be retried", async () => {
    const { submitter, worker, journal, journalled, client, signer, sb } = await testSubmitter();
    const thrifty = new TxSubmitter({ client, signer, networkPassphrase: sb.networkPassphrase, maxFeeStroops: 150 });
    const outcomes = [
      await thrifty.submit(worker(), [], { journal }),
      await submitter.submit(worker(), [], { journal, maxFeeStroops: 150 }),
      await submitter.submit(worker({ feeBump: { sourceAccount: signer.publicKey, maxFeeStroops: 150 } }), [], {
        journal,
      }),
    ];
    expect(outcomes).toEqual(
      Array(3).fill({ status: "failed", retryable: true, reason: expect.stringMatching(/cap of 150$/) }),
    );
    expect(journalled).toEqual([]);
  });

  test("comes of a bad definition, with no exception", async () => {
    const { submitter, worker } = await testSubmitter();
    const definitions = [
      worker({ targetContractId: "nonsense" }),
      worker({ functionName: "no spaces" }),
      worker({ functionName: "absent", buildArgs: () => [1] }),
      worker({ functionName: "bump", buildArgs: () => [1, 2] }),
      worker({ functionName: "bump", buildArgs: () => "w" }),
      worker({ buildArgs: () => JSON.parse("{") }),
    ];
    for (const definition of definitions) {
      expect(await submitter.submit(definition)).toEqual({
        status: "failed",
        retryable: false,
        reason: expect.any(String),
      });
    }
  });

  test("comes of a node that is behind the caller's ledger", async () => {
    const { sb, submitter, worker } = await testSubmitter();
    const outcome = await submitter.submit(worker(), [], { minLedger: sb.latest.sequence + 1 });
    expect(outcome).toEqual({ status: "failed", retryable: true, reason: expect.stringContaining("short of") });
  });

  test("comes of a balance that cannot pay, which alerts once", async () => {
    const notices: Notice[] = [];
    const notify = async (notice: Notice) => void notices.push(notice);
    const { sb, submitter, worker, operator } = await testSubmitter({
      notify,
      clock: { now: () => 0, date: () => 0, sleep: async () => {} },
    });
    await submitter.checkBalances();
    expect(notices).toEqual([]);

    const reserveAndFee = 10_000_000n + 100n;
    await sb.confirm(
      await sb.pay(operator, sb.createAccount().publicKey(), sb.balance(operator.publicKey()) - reserveAndFee - 5000n),
    );
    const left = sb.balance(operator.publicKey()) - 10_000_000n;
    await submitter.submit(worker());
    expect(await submitter.submit(worker())).toMatchObject({
      retryable: true,
      reason: expect.stringMatching(`can spend ${left} `),
    });
    expect(notices).toMatchObject([
      { type: "operator.low_balance", data: { account: operator.publicKey(), spendable: left } },
    ]);
    expect(submitter.balances).toEqual(new Map([[operator.publicKey(), left]]));
  });
});

test("a sequence from loadAccount is used, and asked for again when it was out of date", async () => {
  const sequences: bigint[] = [];
  const { sb, submitter, worker, operator, total } = await testSubmitter({
    loadAccount: async (id) => new Account(id, String(sequences.shift())),
  });
  await sb.confirm(await sb.send(operator, [Operation.bumpSequence({ bumpTo: "0" })]));
  sequences.push(sb.sequence(operator.publicKey()) - 1n, sb.sequence(operator.publicKey()));
  expect(await submitter.submit(worker())).toMatchObject({ status: "submitted" });
  expect([sequences, await total()]).toEqual([[], 1]);
});

test("options out of range, and a signer for another network, are refused at once", async () => {
  const { sb, client, signer } = await testSubmitter();
  const create = (options: object) => () =>
    new TxSubmitter({ client, signer, networkPassphrase: sb.networkPassphrase, ...options });
  expect(create({ feeMultiplier: 11 })).toThrow("feeMultiplier must be from 1 to 10");
  expect(create({ validForLedgers: 0 })).toThrow("validForLedgers must be a whole number from 1");
  expect(create({ networkPassphrase: Networks.PUBLIC })).toThrow("another network");
});

test("no part of a secret reaches a log, an outcome, the journal, a node or an inspected submitter", async () => {
  const lines: unknown[] = [];
  const write = (...line: unknown[]) => void lines.push(line);
  const logger = { debug: write, info: write, warn: write, error: write };
  const { node, submitter, worker, journal, journalled, operator } = await testSubmitter({
    logger,
    lowBalanceStroops: 2 ** 50,
  });
  const [own, foreign] = [operator.secret(), Keypair.random().secret()];
  node.failNext({ loseAnswer: true }, { method: "sendTransaction" });
  const bump = worker({ functionName: "bump" });
  const outcomes = [
    await submitter.submit(worker(), [], { journal }),
    await submitter.submit(worker({ targetContractId: own })),
    await submitter.submit(worker(), [], { sourceAccount: own }),
    await submitter.submit(bump, [foreign]),
    await submitter.submit(bump, [xdr.ScVal.scvString(own)]),
    await submitter.submit(bump, [], { encodedArgs: [xdr.ScVal.scvString(own).toXdr("base64")] }),
  ];
  expect(outcomes.map(({ status }) => status)).toEqual(["submitted", ...Array(5).fill("failed")]);
  for (const { reason } of outcomes.slice(3)) expect(reason).toMatch("The list of arguments holds a secret key");
  expect(lines.length).toBeGreaterThan(1);

  const everything = { lines, outcomes, journalled, requests: node.requests, submitter };
  const shown = inspect(everything, { depth: 8, showHidden: true, maxStringLength: null, maxArrayLength: null });
  const raw = Buffer.from(operator.rawSecretKey());
  for (const secret of [own, foreign, raw.toString("hex"), raw.toString("base64")])
    expect(shown).not.toContain(secret.slice(0, 10));
});
