import { LRUCache } from "lru-cache";
import { getOrAdd } from "../../base/get-or-add.js";
import { encodingOf } from "../../chain/ledger/memo.js";
import type { EventView } from "../../chain/ledger/views.js";
import { assetContractId } from "../../chain/xdr/address.js";
import { XdrReader } from "../../chain/xdr/reader.js";
import { ScType, scValEnd, scValText, takeScVal } from "../../chain/xdr/scval.js";
import type { AddressFormat, Args, Value } from "../../chain/xdr/value.js";
import { paramOf } from "../specs/params.js";
import type { EventPlan, Param } from "../specs/spec.js";

type Fields = Record<string, Value>;
type Scalar = "address" | "bool" | "i128" | "u32";

/** One way that an event's data is laid out. `read` adds its fields, or returns false if the data is otherwise. */
interface DataForm {
  readonly params: readonly Param[];
  /** The ScVal types that it can have. */
  readonly tags: readonly number[];
  read(reader: XdrReader, args: Fields): boolean;
}

function put(reader: XdrReader, args: Fields, name: string, tag: number): boolean {
  if (reader.int32() !== tag) return false;
  const value = takeScVal(reader.rewind());
  // A store under a fixed name is several times faster, and nearly all are under one of these.
  if (name === "from") args.from = value;
  else if (name === "to") args.to = value;
  else if (name === "amount") args.amount = value;
  else args[name] = value;
  return true;
}

/** Moves to the value of `key` in the map at `mapAt`, which may have other keys too (SEP-41). */
function seek(reader: XdrReader, mapAt: number, key: string): boolean {
  const { bytes } = reader;
  reader.at = mapAt;
  if (reader.int32() !== ScType.map || !reader.bool()) return false;
  for (let left = reader.length(); left > 0; left--) {
    const found = scValText(bytes, reader.at) === key;
    reader.at = scValEnd(bytes, reader.at);
    if (found) return true;
    reader.at = scValEnd(bytes, reader.at);
  }
  return false;
}

/** Where the 8 bytes of a destination's muxed id start, if an event's data has one. */
export function muxedIdAt(bytes: Buffer, dataAt: number): number | undefined {
  const reader = new XdrReader(bytes);
  return seek(reader, dataAt, "to_muxed_id") && reader.int32() === ScType.u64 ? reader.at : undefined;
}

function single(name: string, type: Scalar): DataForm {
  const tag = ScType[type];
  return { params: [paramOf({ name, type })], tags: [tag], read: (reader, args) => put(reader, args, name, tag) };
}

const amount = single("amount", "i128");
const authorize = single("authorize", "bool");

const amountOrMap: DataForm = {
  params: amount.params,
  tags: [ScType.i128, ScType.map],
  read(reader, args) {
    const { at } = reader;
    return amount.read(reader, args) || (seek(reader, at, "amount") && amount.read(reader, args));
  },
};

const muxedIdTypes = new Map<number, string | null>([
  [ScType.u64, "id"],
  [ScType.string, "text"],
  [ScType.bytes, "bytes"],
  [ScType.void, null],
]);

const optionalText = (name: string, holds: readonly string[] | "asset"): Param => ({
  name,
  shape: { kind: "option", of: { kind: "string", holds } },
  type: "Option<String>",
});

const muxedAmount: DataForm = {
  params: [
    ...amount.params,
    { name: "to_muxed_id", shape: { kind: "any" }, type: "Val" },
    optionalText("to_muxed_id_type", ["id", "text", "bytes"]),
    optionalText("to_muxed_id_encoding", ["utf8", "hex"]),
  ],
  tags: [ScType.map],
  read(reader, args) {
    const { at } = reader;
    if (!seek(reader, at, "amount") || !amount.read(reader, args)) return false;
    const hasId = seek(reader, at, "to_muxed_id");
    const idAt = reader.at;
    const type = hasId ? muxedIdTypes.get(reader.int32()) : null;
    if (type === undefined) return false;
    const size = type === "text" || type === "bytes" ? reader.length() : 0;
    reader.at = idAt;
    const id = hasId ? takeScVal(reader) : null;
    args.to_muxed_id = id;
    args.to_muxed_id_type = type;
    args.to_muxed_id_encoding = typeof id === "string" ? encodingOf(id, size) : null;
    return true;
  },
};

const allowance: DataForm = {
  params: [...amount.params, paramOf({ name: "expiration_ledger", type: "u32" })],
  tags: [ScType.vec, ScType.map],
  read(reader, args) {
    const { at } = reader;
    const isVec = reader.int32() === ScType.vec && reader.bool() && reader.length() === 2;
    if (!(isVec || seek(reader, at, "amount")) || !amount.read(reader, args)) return false;
    return (isVec || seek(reader, at, "live_until_ledger")) && put(reader, args, "expiration_ledger", ScType.u32);
  },
};

interface EventForm {
  readonly name: string;
  readonly schema: string;
  /** The address topics. */
  readonly parties: readonly string[];
  readonly data: DataForm;
  /** Before protocol 23 the admin came as one more topic, ahead of the others. */
  readonly hadAdmin?: boolean;
}

const forms: readonly EventForm[] = [
  { name: "transfer", schema: "Transfer", parties: ["from", "to"], data: amount },
  { name: "transfer", schema: "TransferMuxed", parties: ["from", "to"], data: muxedAmount },
  { name: "mint", schema: "Mint", parties: ["to"], data: amount, hadAdmin: true },
  { name: "mint", schema: "MintMuxed", parties: ["to"], data: muxedAmount },
  { name: "burn", schema: "Burn", parties: ["from"], data: amountOrMap },
  { name: "clawback", schema: "Clawback", parties: ["from"], data: amountOrMap, hadAdmin: true },
  { name: "approve", schema: "Approve", parties: ["from", "spender"], data: allowance },
  { name: "set_admin", schema: "SetAdmin", parties: ["admin"], data: single("new_admin", "address") },
  { name: "set_authorized", schema: "SetAuthorized", parties: ["id"], data: authorize, hadAdmin: true },
  { name: "fee", schema: "Fee", parties: ["from"], data: amount },
];

function paramsOf({ name, parties, data }: EventForm): Param[] {
  const asset = name === "fee" ? [] : [optionalText("asset", "asset")];
  return [...parties.map((party) => paramOf({ name: party, type: "address" })), ...asset, ...data.params];
}

/** The catalog's events, for listing. Decoding them takes a network: see `assetEventPlans`. */
export const assetEvents = forms.map((form) => ({ ...form, params: paramsOf(form) }));

/** Anyone can name a new asset in an event, so only this many derived ids are kept. */
const MAX_KNOWN_ASSETS = 20_000;
/** Twelve characters of code, a colon and an issuer. */
const MAX_ASSET_LENGTH = 69;

/** Any contract can emit a look-alike, so an asset topic is believed only from the contract that it derives to. */
export function assetEventPlans(networkPassphrase: string): EventPlan[] {
  // With `max`, each decoder would allocate room for every entry at once.
  const contracts = new LRUCache<string, string>({ maxSize: MAX_KNOWN_ASSETS, sizeCalculation: () => 1 });
  const derive = (asset: string) => assetContractId(asset, networkPassphrase) ?? "not an asset";
  // Most events are of lumens, since every fee is.
  const lumens = derive("native");
  const isEmitter = (event: EventView, asset: string) =>
    asset.length <= MAX_ASSET_LENGTH &&
    (asset === "native" ? lumens : getOrAdd(contracts, asset, derive)) === event.contractId;

  const decode = (form: EventForm, event: EventView, format: AddressFormat): Args | undefined => {
    const { bytes, topicsAt, dataAt } = event;
    const reader = new XdrReader(bytes, dataAt, format);
    if (event.type !== "contract" || !form.data.tags.includes(reader.int32())) return undefined;

    // Other SEP-41 tokens end one topic earlier, without the asset.
    const isFee = form.name === "fee";
    reader.at = topicsAt.at(-1) ?? dataAt;
    const asset =
      !isFee && topicsAt.length > 1 && reader.int32() === ScType.string ? reader.text(reader.length()) : null;
    const claimed = isFee ? "native" : asset;
    if (claimed !== null && !isEmitter(event, claimed)) return undefined;

    let topic = topicsAt.length - (asset === null ? 0 : 1) - form.parties.length;
    if (topic !== 1 && !(topic === 2 && form.hadAdmin)) return undefined;
    const args: Fields = {};
    for (const party of form.parties) {
      reader.at = topicsAt[topic++] ?? dataAt;
      if (!put(reader, args, party, ScType.address)) return undefined;
    }
    if (!isFee) args.asset = asset;
    reader.at = dataAt;
    return form.data.read(reader, args) ? args : undefined;
  };

  return assetEvents.map((form) => ({
    ...form,
    isAsset: true,
    addressTopics: new Map(form.parties.map((party, at) => [party, form.hadAdmin ? [at + 1, at + 2] : [at + 1]])),
    decode: (event, format) => decode(form, event, format),
  }));
}
