import {
  Account,
  Keypair,
  Networks,
  nativeToScVal,
  Operation,
  SorobanDataBuilder,
  StrKey,
  TransactionBuilder,
  xdr,
} from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { Bidder } from "../fees/bidder.js";
import { OperatorSigner } from "../signers/operator-signer.js";
import { declaredInstructions, withInstructions, withResourceFee } from "../simulation/soroban-data.js";
import { bodyIn, callOperation, restoreOperation, transactionHash } from "./envelopes.js";

const networkPassphrase = Networks.TESTNET;
const [operator, channel, payer] = [Keypair.random(), Keypair.random(), Keypair.random()];
const signer = OperatorSigner.fromSecret(operator.secret(), { networkPassphrase });
const source = operator.publicKey();
const contractId = StrKey.encodeContract(Buffer.alloc(32, 7));
const args = [nativeToScVal({ odd: "abcde", list: [1n, -2n] }), nativeToScVal(source, { type: "address" })];
const call = (encodedArgs: string[], functionName = "harvest") =>
  callOperation(source, { contractId, functionName, encodedArgs });

function sorobanData(resourceFee: number, instructions = 1_000_000) {
  const key = xdr.LedgerKey.contractCode(new xdr.LedgerKeyContractCode({ hash: Buffer.alloc(32, 1) }));
  const { resources } = new SorobanDataBuilder().setReadWrite([key]).setResources(instructions, 20, 30).build();
  const ext = xdr.SorobanTransactionDataExt.resourceExt(new xdr.SorobanResourcesExtV0({ archivedSorobanEntries: [0] }));
  return new xdr.SorobanTransactionData({ ext, resources, resourceFee: BigInt(resourceFee) });
}

/** The SDK's own transaction, signed by the SDK. Its builder insists on time bounds, so they are taken out. */
function theirs(operations: xdr.Operation[], data: xdr.SorobanTransactionData | undefined, cosigners: Keypair[] = []) {
  const options = { fee: "100", networkPassphrase, sorobanData: data, ledgerbounds: { minLedger: 0, maxLedger: 56 } };
  const builder = new TransactionBuilder(new Account(channel.publicKey(), "8999999999"), options).setTimeout(0);
  for (const operation of operations) builder.addOperation(operation);
  const { tx } = builder.build().toEnvelope().value;
  const cond = xdr.Preconditions.precondV2(new xdr.PreconditionsV2({ ...tx.cond.value, timeBounds: null }));
  const envelope = new xdr.TransactionV1Envelope({ tx: Object.assign(tx, { cond }), signatures: [] });
  const transaction = TransactionBuilder.fromXdr(xdr.TransactionEnvelope.envelopeTypeTx(envelope), networkPassphrase);
  transaction.sign(operator, ...cosigners);
  return transaction;
}

const ours = (draft: object) =>
  new Bidder(signer, {
    purpose: "call",
    source: channel.publicKey(),
    sequence: 9_000_000_000n,
    signedAtLedger: 50,
    maxLedger: 56,
    resourceFee: 4500,
    sorobanData: withResourceFee(sorobanData(3000).toXdr("base64"), 4500),
    cap: 1_000_000,
    ...draft,
  }).open(100);
const signed = (transaction) => ({
  envelopeXdr: transaction.toXdr(),
  hash: Buffer.from(transaction.hash()).toString("hex"),
});

test.each(["a", "four", "harvest", "x".repeat(32)])(
  "a call of %s is signed byte for byte as by the SDK",
  async (name) => {
    const invocation = Operation.invokeContractFunction({ source, contract: contractId, function: name, args });
    const operations = [
      call(
        args.map((arg) => arg.toXdr("base64")),
        name,
      ),
    ];
    const inner = theirs([invocation], sorobanData(4500));
    expect(await ours({ operations })).toMatchObject(signed(inner));

    const bump = TransactionBuilder.buildFeeBumpTransaction(payer, "100", inner, networkPassphrase);
    bump.sign(operator);
    expect(await ours({ operations, payer: payer.publicKey() })).toMatchObject(signed(bump));
    for (const transaction of [inner, bump]) {
      expect(transactionHash(networkPassphrase, bodyIn(transaction.toXdr()))).toEqual(Buffer.from(transaction.hash()));
    }
  },
);

test("so are a restore, and classic operations with a second signer", async () => {
  const restore = theirs([Operation.restoreFootprint({ source })], sorobanData(4500));
  expect(await ours({ operations: [restoreOperation(source)] })).toMatchObject(signed(restore));

  const classic = [Operation.bumpSequence({ bumpTo: "5" }), Operation.setOptions({ masterWeight: 0 })];
  const draft = { operations: classic.map((one) => one.toXdr()), sorobanData: undefined, resourceFee: 0 };
  expect(await ours({ ...draft, cosigners: [payer] })).toMatchObject(signed(theirs(classic, undefined, [payer])));
});

test("an argument cannot bring bytes of its own after its value, or stop short", () => {
  const value = Buffer.from(args[0].toXdr());
  for (const bytes of [Buffer.concat([value, Buffer.of(0, 0, 0, 1)]), value.subarray(0, -4), Buffer.alloc(0)]) {
    expect(() => call([bytes.toString("base64")])).toThrow("Argument 1 is not one ScVal");
  }
});

test("instructions and the fee are changed in data whose footprint has a key of an unknown kind", () => {
  const unknown = (data: xdr.SorobanTransactionData) => {
    const bytes = Buffer.from(data.toXdr());
    // After the extension's three words, the two lists' counts.
    bytes.writeInt32BE(99, 20);
    return bytes;
  };
  const given = unknown(sorobanData(3000)).toString("base64");
  expect([xdr.SorobanTransactionData.validateXdr(given, "base64"), declaredInstructions(given)]).toEqual([false, 1e6]);
  expect(withResourceFee(withInstructions(given, 2e6), 4500)).toEqual(unknown(sorobanData(4500, 2e6)));
  expect(() => withResourceFee("AAAA", 1)).toThrow("malformed transaction data");
});
