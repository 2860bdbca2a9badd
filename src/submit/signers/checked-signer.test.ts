import { inspect } from "node:util";
import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { testSigner } from "../../../test/support/signers.js";
import { testSubmitter } from "../../../test/support/submitter.js";
import { TxSubmitter } from "../tx-submitter.js";
import { refuseSecrets } from "./secret-scan.js";

async function stage(changes = {}, options = {}) {
  const parts = await testSubmitter();
  const { client, tip, sb, operator, worker, journal } = parts;
  const signer = Object.assign(testSigner(operator), changes);
  const submitter = new TxSubmitter({ client, tip, signer, networkPassphrase: sb.networkPassphrase, ...options });
  const submit = (more = {}) => submitter.submit(worker(), [], { journal, ...more });
  /** Closes ledgers that the submitter gets to know of, as a daemon's does. */
  const pass = async (count: number) => {
    for (let left = count; left > 0; left--) await tip.after(sb.latest.sequence);
  };
  return { ...parts, signer, submit, pass };
}

test("a Signer is asked once, for the hash that the SDK gives the transaction", async () => {
  const { signer, submit, journalled, decode, total } = await stage();
  expect(await submit()).toMatchObject({ status: "submitted" });
  expect(signer.asked).toEqual([Buffer.from(decode(journalled[0].envelopeXdr).hash()).toString("hex")]);
  expect(await total()).toBe(1);
});

const stranger = Keypair.random();
test.each([
  ["another key's signature", async (hash) => stranger.sign(hash), "signature of the hash"],
  ["text", async () => "ab".repeat(32), "not a signature of 64 bytes"],
  ["nothing", async () => undefined, "not a signature of 64 bytes"],
  ["no answer", () => new Promise(() => {}), "did not answer within 100 ms"],
  ["an error that holds a key", () => Promise.reject(new TypeError(stranger.secret())), "threw TypeError"],
])("after %s nothing is journalled or sent, and the call can be tried again", async (_name, signHash, reason) => {
  const { submit, journalled, node } = await stage({ signHash, timeoutMs: 100 });
  const outcome = await submit();
  expect(outcome).toEqual({ status: "failed", retryable: true, reason: expect.stringContaining(reason) });
  expect(inspect(outcome)).not.toContain(stranger.secret());
  expect([journalled, node.count("sendTransaction")]).toEqual([[], 0]);
});

test("a signer cannot change what is signed by writing over the hash", async () => {
  const { signer, submit, operator } = await stage();
  signer.signHash = async (hash) => operator.sign(Buffer.from(hash.fill(0)));
  expect((await submit()).reason).toContain("signature of the hash");
});

test("a stop does not wait for the signer, whose signal aborts", async () => {
  const { signer, submit, journalled } = await stage();
  const stop = new AbortController();
  let given: AbortSignal;
  signer.before = (signal) => {
    given = signal;
    stop.abort();
    return new Promise(() => {});
  };
  expect(await submit({ signal: stop.signal })).toMatchObject({ reason: "Stopped before anything was sent" });
  expect([given.aborted, journalled]).toEqual([true, []]);
});

test("a transaction that expires while it is signed is dropped, and the next allows for that signer", async () => {
  const { signer, submit, pass, journalled, total, sb } = await stage({}, { validForLedgers: 2 });
  await pass(1);
  signer.before = () => pass(3);
  expect(await submit()).toMatchObject({
    retryable: true,
    reason: expect.stringContaining("while it was being signed"),
  });
  expect(journalled).toEqual([]);
  const start = sb.latest.sequence;
  expect(await submit()).toMatchObject({ status: "submitted" });
  // The runner looks for other callers up to this ledger.
  expect(journalled).toMatchObject([{ signedAtLedger: start + 3 }]);
  expect(await total()).toBe(1);
});

test("a signer that fails at a higher bid leaves the first envelope to be followed to its end", async () => {
  const { signer, submit, client, journalled, total } = await stage();
  const send = client.sendTransaction.bind(client);
  client.sendTransaction = async (...args) => (signer.asked.length > 1 ? send(...args) : { status: "TRY_AGAIN_LATER" });
  signer.before = () => signer.asked.length > 1 && Promise.reject(new Error("away"));
  expect(await submit()).toMatchObject({ status: "submitted", hash: signer.asked[0] });
  expect([signer.asked.length, journalled.length, await total()]).toEqual([2, 1, 1]);
});

test("what is not a signer is refused unquoted, and a definition cannot carry one", async () => {
  const { client } = await stage();
  const make = (signer) => () => new TxSubmitter({ client, signer, networkPassphrase: "A" });
  expect(make(stranger)).toThrow("has publicKey and signHash");
  expect(make({ ...testSigner(stranger), publicKey: stranger.secret() })).toThrow(/^A signer's publicKey .* G…$/);
  expect(() => refuseSecrets({ args: [testSigner(stranger)] }, "The worker")).toThrow("a signer, at args.0");
});
