// What the docs say each XDR value becomes, worked out from the SDK's full decode. Nothing here comes from src/.
import { Address, StrKey, scValToNative } from "@stellar/stellar-sdk";

const bytesOf = (value) => Buffer.from(value instanceof Uint8Array ? value : (value.bytes ?? value.value));
export const hex = (value) => `0x${bytesOf(value).toString("hex")}`;

export function text(value) {
  const bytes = typeof value === "string" ? Buffer.from(value) : bytesOf(value);
  return Buffer.from(bytes.toString()).equals(bytes) ? bytes.toString() : hex(bytes);
}

/** XDR-JSON spells accounts, signer keys, balance ids and pool ids as StrKey. */
export const strKey = (value) => value.toJson();
export const baseAccount = (muxed) => StrKey.encodeEd25519PublicKey(bytesOf((muxed.med25519 ?? muxed).ed25519));
const poolId = (id) => StrKey.encodeLiquidityPool(bytesOf(id));
const optional = (value, read) => (value == null ? null : read(value));
const code = (value) => bytesOf(value).toString().replaceAll("\0", "");

function asset(value) {
  if (value.type === "assetTypeNative") return "native";
  if (value.liquidityPoolId) return { pool_share: poolId(value.liquidityPoolId) };
  if (!value.liquidityPool) return `${code(value.value.assetCode)}:${strKey(value.value.issuer)}`;
  const { assetA, assetB, fee } = value.liquidityPool.constantProduct;
  return { pool_share: { asset_a: asset(assetA), asset_b: asset(assetB), fee } };
}

function executable(value) {
  if (value.wasmHash) return { wasm: hex(value.wasmHash) };
  if (!value.externalRef) return "stellar_asset";
  return {
    external_ref: { executable_owner: strKey(value.externalRef.executableOwner), tag: text(value.externalRef.tag) },
  };
}

export const textOf = (value) => optional(value?.sym ?? value?.str, text);

function map(entries) {
  const keys = entries.map(({ key }) => textOf(key));
  if (keys.includes(null) || new Set(keys).size < keys.length) {
    return entries.map(({ key, val }) => ({ key: scVal(key), value: scVal(val) }));
  }
  return Object.fromEntries(entries.map(({ val }, index) => [keys[index], scVal(val)]));
}

export function scVal(value) {
  switch (value.type) {
    case "scvSymbol":
    case "scvString":
      return textOf(value);
    case "scvBytes":
      return hex(value.bytes);
    case "scvAddress":
      return Address.fromScVal(value).toString();
    case "scvVec":
      return optional(value.vec, (items) => items.map(scVal));
    case "scvMap":
      return optional(value.map, map);
    case "scvError":
      return value.toJson();
    case "scvContractInstance": {
      const { instance } = value;
      return {
        contract_instance: { executable: executable(instance.executable), storage: optional(instance.storage, map) },
      };
    }
    case "scvLedgerKeyContractInstance":
      return { ledger_key_contract_instance: null };
    case "scvLedgerKeyNonce":
      return { ledger_key_nonce: value.nonceKey.nonce };
    case "scvExecutableTag":
      return { executable_tag: text(value.executableTag) };
    default:
      return scValToNative(value);
  }
}

function predicate(value) {
  if (value.andPredicates) return { and: value.andPredicates.map(predicate) };
  if (value.orPredicates) return { or: value.orPredicates.map(predicate) };
  if (value.type === "claimPredicateNot") return { not: optional(value.notPredicate, predicate) };
  if (value.absBefore !== undefined) return { before_absolute_time: value.absBefore };
  return value.relBefore === undefined ? "unconditional" : { before_relative_time: value.relBefore };
}

const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** How to read a field, by its name in the XDR. Any other is a number or a bigint already. */
const readers = new Map<string, (value) => unknown>();
const readAs = (names: string, read) => {
  for (const name of names.split(" ")) readers.set(name, read);
};
readAs("destination from trustor sponsoredId inflationDest accountId sellerId balanceId key signerKey address", strKey);
readAs("sendAsset destAsset selling buying line", asset);
readAs("asset", (value) => (value.assetCode4 || value.assetCode12 ? code(value.value) : asset(value)));
readAs("path", (assets) => assets.map(asset));
readAs("price minPrice maxPrice signer", fields);
readAs("homeDomain dataName", text);
readAs("dataValue salt", hex);
readAs("liquidityPoolId", poolId);
readAs("claimants", (claimants) => claimants.map(({ v0 }) => fields(v0)));
readAs("predicate", predicate);
readAs("ledgerKey", (key) => ({ [snakeCase(key.type)]: fields(key.value) }));
readAs("executable", executable);
readAs("constructorArgs", (values) => values.map(scVal));
readAs("contractIdPreimage", (from) =>
  from.fromAsset ? { asset: asset(from.value) } : { address: fields(from.value) },
);

export function fields(struct) {
  const entries = Object.entries(struct).filter(([name]) => name !== "ext");
  return Object.fromEntries(
    entries.map(([name, value]) => [snakeCase(name), optional(value, readers.get(name) ?? ((it) => it))]),
  );
}

export function operationArgs({ type, value }) {
  if (type === "accountMerge") return { destination: strKey(value) };
  if (type === "revokeSponsorship") return fields({ ledgerKey: value.ledgerKey, signer: value.signer });
  return fields(value ?? {});
}
