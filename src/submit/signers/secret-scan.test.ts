import { Account, Keypair, MuxedAccount, Networks, StrKey, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { OperatorSigner } from "./operator-signer.js";
import { refuseSecrets } from "./secret-scan.js";

const key = Keypair.random();
const seed = key.secret();

test.each([
  ["a value", { args: [1, { to: seed }] }, ", at args.1.to"],
  ["a key", { args: { [seed]: seed } }, ", at args"],
  ["an expression", { expr: `"${seed}" + x` }, ", at expr"],
  ["a longer word", `key${seed}9`, ""],
  ["a seed that lost a character", seed.slice(0, -1), ""],
  ["lower case", seed.toLowerCase(), ""],
  ["bytes", [Buffer.from(seed)], ", at 0"],
  ["a Map", new Map([["to", new Set([seed])]]), ", at to.0"],
  ["a Keypair", { signer: key }, ", at signer"],
  ["a signer", { with: OperatorSigner.fromSecret(seed, { networkPassphrase: Networks.TESTNET }) }, ", at with"],
])("finds a secret in %s, and names only the place", (_, value, place) => {
  const message = `The worker holds a secret key or a signer${place}`;
  expect(() => refuseSecrets(value, "The worker")).toThrow(
    expect.objectContaining({ code: "secret_refused", message }),
  );
});

test("passes addresses, hashes, base64 and structures that contain themselves", () => {
  const loop: Record<string, unknown> = { amount: 5n, none: null, value: xdr.ScVal.scvU32(1), signer: key.publicKey() };
  loop.self = loop;
  const texts = Array.from({ length: 256 }, (_, byte) => {
    const bytes = Buffer.alloc(32, byte);
    const muxed = new MuxedAccount(new Account(StrKey.encodeEd25519PublicKey(bytes), "0"), "7");
    return [muxed.accountId(), StrKey.encodeContract(bytes), bytes.toString("hex"), `AGFzbQES${"A".repeat(byte)}+`];
  });
  expect(() => refuseSecrets([loop, texts], "The worker")).not.toThrow();
});
