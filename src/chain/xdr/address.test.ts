import { Address, Asset, Networks, StrKey } from "@stellar/stellar-sdk";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { account, muxed } from "../../../test/support/ledgers.js";
import { MUXED_CONTRACT } from "../../../test/support/muxed-contract.js";
import { addressToXdr, assetContractId, baseAddress, formatAddress, parseAddress, tryParseAddress } from "./address.js";
import { XdrReader } from "./reader.js";

const alice = account("alice");
const bytes = (size: number) => fc.uint8Array({ minLength: size, maxLength: size }).map((it) => Buffer.from(it));
const anyAddress = fc.oneof(
  bytes(32).map((key) => StrKey.encodeEd25519PublicKey(key)),
  bytes(32).map((key) => StrKey.encodeContract(key)),
  bytes(40).map((key) => StrKey.encodeMed25519PublicKey(key)),
  bytes(32).map((key) => StrKey.encodeClaimableBalance(Buffer.concat([Buffer.alloc(1), key]))),
  bytes(32).map((key) => StrKey.encodeLiquidityPool(key)),
);

describe("addresses", () => {
  it("of every kind go to XDR and back as the SDK has them", () => {
    const property = fc.property(anyAddress, (text) => {
      const xdr = Buffer.from(new Address(text).toScAddress().toXdr());
      expect(addressToXdr(parseAddress(text))).toEqual(xdr);
      expect(formatAddress(parseAddress(text))).toBe(text);
      expect(new XdrReader(xdr).address()).toBe(text);
      expect(new XdrReader(xdr, 0, "hex").address()).toBe(formatAddress(parseAddress(text), "hex"));
    });
    fc.assert(property, { seed: 1 });
  });

  it("of a muxed contract have the id first in XDR, and last in the StrKey", () => {
    const { contractId, muxed: text } = MUXED_CONTRACT;
    const xdr = Buffer.concat([Buffer.from("00000005000000000000007b", "hex"), StrKey.decodeContract(contractId)]);
    expect(addressToXdr(parseAddress(text))).toEqual(xdr);
    expect(new XdrReader(xdr).address()).toBe(text);
    expect(baseAddress(text)).toBe(contractId);
    expect(() => parseAddress(text.slice(0, 56))).toThrow("a W address has 69 characters");
  });

  it("are told apart from the last one read, by any byte and by kind", () => {
    const payload = Buffer.alloc(32);
    for (let at = 0; at < 32; at++) {
      payload[at] = 64;
      expect(formatAddress({ kind: "account", payload })).toBe(StrKey.encodeEd25519PublicKey(payload));
      expect(formatAddress({ kind: "contract", payload })).toBe(StrKey.encodeContract(payload));
      expect(formatAddress({ kind: "account", payload })).toBe(StrKey.encodeEd25519PublicKey(payload));
    }
  });

  it("with any one character changed are refused", () => {
    const property = fc.property(
      anyAddress,
      fc.nat(),
      fc.constantFrom(..."ABGMZ27a0= é".split("")),
      (text, place, character) => {
        const at = place % text.length;
        return text[at] === character || !tryParseAddress(text.slice(0, at) + character + text.slice(at + 1));
      },
    );
    fc.assert(property, { seed: 2, numRuns: 500 });
  });

  it.each([
    [alice.toLowerCase(), /capitals/],
    [`${alice}\r`, /\\u000d.*white space/],
    [alice.slice(0, 55), /56 characters, and this has 55/],
    [alice.slice(0, 54) + (alice.endsWith("AA") ? "BB" : "AA"), /checksum/],
    ["", /starts with G/],
  ])("say what is wrong with %j", (text, message) => {
    expect(() => parseAddress(text)).toThrow(message);
  });

  it("never repeat a secret key, even a mistyped one", () => {
    const secret = StrKey.encodeEd25519SecretSeed(Buffer.alloc(32, 7));
    for (const text of [secret, ` ${secret}`, secret.slice(0, -1), secret.toLowerCase()]) {
      expect(() => parseAddress(text)).toThrow(/^An address was expected, and this looks like a secret key$/);
    }
  });

  it("have a base account", () => {
    expect([baseAddress(muxed(alice, 5n)), baseAddress(alice)]).toEqual([alice, alice]);
  });

  it("of assets are derived as the SDK derives them", () => {
    for (const asset of [Asset.native(), new Asset("USDC", alice), new Asset("yUSDC", alice)]) {
      expect(assetContractId(asset.toString(), Networks.PUBLIC)).toBe(asset.contractId(Networks.PUBLIC));
    }
    for (const text of ["Native", "USDC", `:${alice}`, `USDC\0:${alice}`, `USDC:${alice}\n`]) {
      expect(assetContractId(text, Networks.PUBLIC)).toBeUndefined();
    }
  });
});
