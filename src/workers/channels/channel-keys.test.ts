import { createHash, createHmac } from "node:crypto";
import { Keypair, StrKey } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { OperatorSigner } from "../../submit/signers/operator-signer.js";
import { channelKeys } from "./channel-keys.js";

const addresses = async (key: Keypair, networkPassphrase: string) =>
  (await channelKeys(OperatorSigner.fromSecret(key.secret(), { networkPassphrase }))).map((each) => each.publicKey());

test("no two operators or networks share an address", async () => {
  const [one, other] = [Keypair.random(), Keypair.random()];
  const all = [...(await addresses(one, "A")), ...(await addresses(one, "B")), ...(await addresses(other, "A"))];
  expect(new Set(all).size).toBe(120);
});

test("the addresses stay as they are, since channels exist at them", async () => {
  const operator = Keypair.fromRawEd25519Seed(Buffer.alloc(32, 7));
  const sha256 = (bytes: Buffer | string) => createHash("sha256").update(bytes).digest();
  const words = (...values: number[]) => Buffer.from(values.flatMap((value) => [0, 0, 0, value]));
  const [type, feeAndSequence] = [words(2), words(0, 0, 0)];
  const source = Buffer.concat([words(0), StrKey.decodeEd25519PublicKey(operator.publicKey())]);
  const onlyLedgerBounds = words(2, 0, 1, 0, 1, 0, 0, 0, 0, 0);
  const noMemoOperationOrExtension = words(0, 0, 0);
  const signed = [sha256("A"), type, source, feeAndSequence, onlyLedgerBounds, noMemoOperationOrExtension];
  const signature = operator.sign(sha256(Buffer.concat(signed)));
  const seed = createHmac("sha256", signature).update("sidereal channel 3").digest();
  expect((await addresses(operator, "A"))[3]).toBe(Keypair.fromRawEd25519Seed(seed).publicKey());
});
