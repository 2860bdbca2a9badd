import { inspect } from "node:util";
import { Account, Keypair, Networks, Operation, TransactionBuilder } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { OperatorSigner } from "./operator-signer.js";

const networkPassphrase = Networks.TESTNET;
const key = Keypair.random();
const seed = key.secret();
const signer = OperatorSigner.fromSecret(seed, { networkPassphrase });

function transaction(network: string = networkPassphrase) {
  return new TransactionBuilder(new Account(key.publicKey(), "1"), { fee: "100", networkPassphrase: network })
    .addOperation(Operation.bumpSequence({ bumpTo: "5" }))
    .setTimeout(0)
    .build();
}

function thrownBy(work: () => unknown) {
  try {
    work();
  } catch (error) {
    return inspect(error, { depth: null, showHidden: true });
  }
  throw new Error("It did not throw");
}

test("signs a transaction and a fee bump as the SDK would", () => {
  const bump = TransactionBuilder.buildFeeBumpTransaction(key, "200", transaction(), networkPassphrase);
  for (const ours of [transaction(), bump]) {
    const theirs = TransactionBuilder.fromXdr(ours.toXdr(), networkPassphrase);
    theirs.sign(key);
    signer.sign(ours);
    expect(ours.toXdr()).toBe(theirs.toXdr());
  }
  expect(signer.publicKey).toBe(key.publicKey());
});

test("signs for its own network only", () => {
  const foreign = transaction(Networks.PUBLIC);
  expect(() => signer.sign(foreign)).toThrow("signs only for the network");
  expect(foreign.signatures).toEqual([]);
});

test("signs nothing but a transaction, and hands its key to nobody", () => {
  const given: unknown[] = [];
  const lookalike = { networkPassphrase, hash: () => Buffer.alloc(32), sign: (handed: unknown) => given.push(handed) };
  for (const thing of [lookalike, Buffer.alloc(32), "AAAA", null]) {
    expect(() => signer.sign(thing as never)).toThrow("signs only a Transaction");
    expect(() => signer.signBody(thing as never)).toThrow("signs only a Transaction");
  }
  expect(given).toEqual([]);
});

test("every way of showing a signer shows only its account", () => {
  const label = `operator ${key.publicKey()}`;
  expect([signer.describe(), String(signer), signer.toJSON(), inspect(signer)]).toEqual([label, label, label, label]);
  expect(JSON.stringify({ signer })).toBe(`{"signer":"${label}"}`);
  expect(Reflect.ownKeys(signer)).toEqual(["publicKey", "networkPassphrase"]);
  expect(inspect(signer, { customInspect: false, showHidden: true, depth: null })).not.toMatch(
    /Key(Object)?\b.*\{|Buffer/,
  );
});

test("no error quotes any part of a secret", () => {
  const typo = `${seed.slice(0, -1)}${seed.endsWith("A") ? "B" : "A"}`;
  const errors = [
    ...[typo, seed.slice(0, 30), `"${seed}"`].map(
      (text) => () => OperatorSigner.fromSecret(text, { networkPassphrase }),
    ),
    () => OperatorSigner.fromSecret(networkPassphrase, { networkPassphrase: seed }),
    () => OperatorSigner.fromEnv({ networkPassphrase, secretName: seed, env: {} }),
    () => OperatorSigner.fromEnv({ networkPassphrase, env: { SIDEREAL_OPERATOR_SECRET: typo } }),
    () => signer.sign(seed as never),
  ].map(thrownBy);
  for (let at = 0; at < 50; at++) expect(errors.join()).not.toContain(seed.slice(at, at + 5));
});

test("reads Sidereal's variable first, and takes a value that ends in a line break", () => {
  const other = Keypair.random();
  const read = (env: Record<string, string>) => OperatorSigner.fromEnv({ networkPassphrase, env }).publicKey;
  expect(read({ SIDEREAL_OPERATOR_SECRET: `${seed}\r\n`, ORBITAL_OPERATOR_SECRET: other.secret() })).toBe(
    key.publicKey(),
  );
  expect(read({ SIDEREAL_OPERATOR_SECRET: "", ORBITAL_OPERATOR_SECRET: other.secret() })).toBe(other.publicKey());
  expect(() => read({})).toThrow("SIDEREAL_OPERATOR_SECRET is not set");
  expect(() => read({ ORBITAL_OPERATOR_SECRET: key.publicKey() })).toThrow(
    "ORBITAL_OPERATOR_SECRET holds a public key",
  );
});
