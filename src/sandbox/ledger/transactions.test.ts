import {
  Account,
  Asset,
  hash,
  Keypair,
  Memo,
  MuxedAccount,
  Networks,
  Operation,
  scValToNative,
  TransactionBuilder,
  xdr,
} from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { deployPayroll, START_TIME } from "../../../test/support/sandbox.js";
import { build, sandboxWithClient } from "../../../test/support/sandbox-client.js";

const XLM = 10_000_000n;
const hex = (bytes) => Buffer.from(bytes).toString("hex");

function bump(sandbox, payer, inner, fee) {
  const outer = TransactionBuilder.buildFeeBumpTransaction(payer, fee, inner, sandbox.networkPassphrase);
  outer.sign(payer);
  return outer;
}

describe("admission", () => {
  it("refuses what core refuses, and charges nothing for it", async () => {
    const { sandbox, alice, bob, payment, send } = await sandboxWithClient();
    const cases = [
      ["txBadSeq", { skip: 1n }],
      ["txBadSeq", { skip: -1n }],
      ["txBadAuth", { signers: [bob] }],
      ["txBadAuth", { networkPassphrase: Networks.TESTNET }],
      ["txBadAuthExtra", { signers: [alice, bob] }],
      ["txBadAuthExtra", { signers: [alice, alice] }],
      ["txInsufficientFee", { fee: "99" }],
      ["txTooEarly", { timebounds: { minTime: START_TIME + 1, maxTime: 0 } }],
      ["txTooLate", { timebounds: { minTime: 0, maxTime: START_TIME + 9 } }],
      ["txTooEarly", { ledgerbounds: { minLedger: 1002, maxLedger: 0 } }],
      ["txTooLate", { ledgerbounds: { minLedger: 0, maxLedger: 1001 } }],
    ];
    for (const [code, options] of cases) expect(await send(build(sandbox, alice, [payment()], options))).toBe(code);
    expect(await send(build(sandbox, alice, [payment("1", bob.publicKey())]))).toBe("txFailed");
    expect(await send(build(sandbox, sandbox.createAccount(XLM + 99n), [payment()]))).toBe("txInsufficientBalance");
    await expect(sandbox.pay(Keypair.random(), bob.publicKey(), 1n)).rejects.toThrow("txNoAccount");
    await expect(sandbox.send(alice, [Operation.inflation({})])).rejects.toThrow("opNotSupported");
    await sandbox.closeLedger();
    expect(sandbox.balance(alice.publicKey())).toBe(10_000n * XLM);

    const edge = {
      timebounds: { minTime: START_TIME + 5, maxTime: START_TIME + 15 },
      ledgerbounds: { minLedger: 1002, maxLedger: 1003 },
    };
    expect(await send(build(sandbox, alice, [payment()], edge))).toBe("PENDING");
  });

  it("queues one transaction an account, replaced only by a fee bump at ten times the rate", async () => {
    const { sandbox, server, alice, bob, payment, send } = await sandboxWithClient();
    const first = build(sandbox, alice, [payment()]);
    expect(await send(first)).toBe("PENDING");
    expect(await send(first)).toBe("DUPLICATE");
    expect(await send(build(sandbox, alice, [payment()], { fee: "5000" }))).toBe("TRY_AGAIN_LATER");
    expect(await send(build(sandbox, alice, [payment()], { skip: 1n }))).toBe("TRY_AGAIN_LATER");
    const { errorResult } = await server.sendTransaction(bump(sandbox, bob, first, "999"));
    expect([errorResult.result.type, errorResult.feeCharged]).toEqual(["txInsufficientFee", 2000n]);
    const bumped = bump(sandbox, bob, first, "1000");
    expect(await send(bumped)).toBe("PENDING");
    await sandbox.closeLedger();

    for (const tx of [first, bumped]) {
      expect(await server.getTransaction(hex(tx.hash()))).toMatchObject({ status: "SUCCESS", feeBump: true });
    }
    expect(sandbox.balance(alice.publicKey())).toBe(9999n * XLM);
    expect(sandbox.balance(bob.publicKey())).toBe(10_001n * XLM - 200n);
    expect(await send(bumped)).toBe("TRY_AGAIN_LATER");
    expect(await send(first)).toBe("txBadSeq");
  });

  it("drops an outbid transaction after four ledgers, and bans it for ten", async () => {
    const { sandbox, server, alice, bob, payment, send } = await sandboxWithClient();
    sandbox.conditions.surgeFee = 500;
    const low = build(sandbox, alice, [payment()], { fee: "499" });
    await send(low);
    const high = await sandbox.pay(bob, alice.publicKey(), 1n, { fee: 900 });
    await sandbox.closeLedgers(3);
    expect(sandbox.transaction(high).fee).toBe(500n);
    expect((await server.getFeeStats()).sorobanInclusionFee.p50).toBe("500");
    expect(await send(low)).toBe("DUPLICATE");
    await sandbox.closeLedger();
    sandbox.conditions.surgeFee = undefined;
    await sandbox.closeLedgers(9);
    expect(await send(low)).toBe("TRY_AGAIN_LATER");
    await sandbox.closeLedger();
    expect(await send(low)).toBe("PENDING");
  });

  it("leaves out a queued transaction whose time has passed", async () => {
    const { sandbox, alice, payment } = await sandboxWithClient();
    const sent = await sandbox.submit(
      build(sandbox, alice, [payment()], { timebounds: { minTime: 0, maxTime: START_TIME + 60 } }),
    );
    await sandbox.closeLedger({ seconds: 61 });
    await expect(sandbox.confirm(sent)).rejects.toThrow("neither queued nor in a ledger");
  });
});

describe("classic operations", () => {
  it("weighs signers against each operation's threshold", async () => {
    const { sandbox, alice, bob, payment, send } = await sandboxWithClient();
    const signer = { ed25519PublicKey: bob.publicKey(), weight: 2 };
    await sandbox.confirm(
      await sandbox.send(alice, [Operation.setOptions({ signer, medThreshold: 2, highThreshold: 3 })]),
    );
    const merge = Operation.accountMerge({ destination: bob.publicKey() });
    expect(await send(build(sandbox, alice, [payment()]))).toBe("txFailed");
    expect(await send(build(sandbox, alice, [merge], { signers: [bob] }))).toBe("txFailed");
    const paid = await sandbox.confirm(await sandbox.submit(build(sandbox, alice, [payment()], { signers: [bob] })));
    expect(paid.status).toBe("SUCCESS");
    await sandbox.confirm(await sandbox.submit(build(sandbox, alice, [merge], { signers: [alice, bob] })));
    expect(sandbox.balance(bob.publicKey())).toBe(20_000n * XLM - 300n);
    expect(() => sandbox.sequence(alice.publicKey())).toThrow("no account");
  });

  it("rolls a failed transaction back, but takes its fee and its sequence", async () => {
    const { sandbox, alice, payment } = await sandboxWithClient();
    const before = sandbox.sequence(alice.publicKey());
    const { codes } = await sandbox.confirm(await sandbox.send(alice, [payment("1"), payment("9998")]));
    expect(codes).toEqual(["txFailed", "paymentSuccess", "paymentUnderfunded"]);
    expect(sandbox.balance(alice.publicKey())).toBe(10_000n * XLM - 200n);
    expect(sandbox.sequence(alice.publicKey())).toBe(before + 1n);
    await sandbox.confirm(await sandbox.send(alice, [Operation.bumpSequence({ bumpTo: String(before + 50n) })]));
    expect(sandbox.sequence(alice.publicKey())).toBe(before + 50n);
  });

  it("creates an account that a later operation of the same transaction uses", async () => {
    const { sandbox, alice } = await sandboxWithClient();
    const channel = Keypair.random();
    const signer = { ed25519PublicKey: alice.publicKey(), weight: 1 };
    const open = async (startingBalance) => {
      const operations = [
        Operation.createAccount({ destination: channel.publicKey(), startingBalance }),
        Operation.setOptions({ source: channel.publicKey(), signer, masterWeight: 0 }),
      ];
      return (await sandbox.confirm(await sandbox.send(alice, operations, { signers: [channel] }))).codes.slice(1);
    };
    expect(await open("0.9")).toEqual(["createAccountLowReserve", "opNoAccount"]);
    expect(await open("1.4")).toEqual(["createAccountSuccess", "setOptionsLowReserve"]);
    expect(await open("2")).toEqual(["createAccountSuccess", "setOptionsSuccess"]);
    await expect(sandbox.pay(channel, alice.publicKey(), 1n)).rejects.toThrow("txBadAuth");
  });

  it("emits mint, burn and transfer, with the muxed id before the memo", async () => {
    const { sandbox, server, alice, bob } = await sandboxWithClient();
    const [issuer, holder] = [alice.publicKey(), bob.publicKey()];
    const asset = new Asset("USDC", issuer);
    const muxed = new MuxedAccount(new Account(holder, "0"), "7").accountId();
    const land = async (sent) => (await sandbox.confirm(await sent)).codes[1];
    expect(await land(sandbox.pay(alice, holder, 5n, { asset }))).toBe("paymentNoTrust");
    await land(sandbox.send(bob, [Operation.changeTrust({ asset, limit: "1" })]));
    expect(await land(sandbox.pay(alice, holder, XLM + 1n, { asset }))).toBe("paymentLineFull");
    await land(sandbox.pay(alice, holder, 50n, { asset }));
    await land(sandbox.pay(bob, issuer, 20n, { asset }));
    await land(sandbox.pay(alice, holder, 1n, { memo: Memo.text("rent") }));
    await land(sandbox.pay(alice, muxed, 2n, { memo: Memo.text("rent") }));

    const { events } = await server.getEvents({ startLedger: 1000, filters: [] });
    const [usdc, native] = [asset, Asset.native()].map((each) => each.contractId(sandbox.networkPassphrase));
    const read = events.map((event) => [String(event.contractId), ...[...event.topic, event.value].map(scValToNative)]);
    expect(read.filter(([, name]) => name !== "fee")).toEqual([
      [usdc, "mint", holder, `USDC:${issuer}`, 50n],
      [usdc, "burn", holder, `USDC:${issuer}`, 20n],
      [native, "transfer", issuer, holder, "native", { amount: 1n, to_muxed_id: "rent" }],
      [native, "transfer", issuer, holder, "native", { amount: 2n, to_muxed_id: 7n }],
    ]);
    expect(sandbox.balance(holder, asset)).toBe(30n);
  });
});

it("closes chained ledgers whose transaction set is not in apply order", async () => {
  const { sandbox, alice, bob } = await sandboxWithClient();
  const { id } = await deployPayroll(sandbox, { period: 5 });
  await sandbox.closeLedger();
  const stranger = sandbox.createAccount();
  const call = await sandbox.invoke(stranger, id, "disburse");
  const payments = [await sandbox.pay(alice, bob.publicKey(), 1n), await sandbox.pay(bob, alice.publicKey(), 1n)];
  const previous = sandbox.latest;
  const { sequence } = await sandbox.closeLedger();

  const { ledgerHeader, txSet, txProcessing } = xdr.LedgerCloseMeta.fromXdr(sandbox.ledgerXdr(sequence)).v2;
  expect(hex(ledgerHeader.header.previousLedgerHash.value)).toBe(previous.hash);
  expect(hex(ledgerHeader.hash.value)).toBe(hex(hash(ledgerHeader.header.toXdr())));
  expect(ledgerHeader.header.scpValue.closeTime).toBe(BigInt(previous.closeTime + 5));
  const hashes = (envelopes) =>
    envelopes.map((each) => hex(TransactionBuilder.fromXdr(each, sandbox.networkPassphrase).hash()));
  const [classic, soroban] = txSet.v1TxSet.phases;
  expect(txProcessing.map(({ result }) => hex(result.transactionHash.value))).toEqual([...payments, call]);
  expect(hashes(classic.v0Components[0].value.txs)).toEqual(payments.toReversed());
  expect(hashes(soroban.parallelTxsComponent.executionStages.flat(2))).toEqual([call]);

  const [charge, refund] = txProcessing[2].txApplyProcessing.v4.events.map(({ event }) =>
    scValToNative(event.body.v0.data),
  );
  expect(refund).toBeLessThan(0n);
  expect(charge + refund).toBe(txProcessing[2].result.result.feeCharged);
  expect(sandbox.balance(stranger.publicKey())).toBe(10_000n * XLM - charge - refund);
});
