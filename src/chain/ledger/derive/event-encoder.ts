import { getOrAdd } from "../../../base/get-or-add.js";
import { assetContractId, baseAddress, parseAddress } from "../../xdr/address.js";
import { addressScVal, textScVal, words } from "../../xdr/encode.js";
import { ScType } from "../../xdr/scval.js";
import { skipMemo } from "../../xdr/skip.generated.js";
import { viewOf, XdrError } from "../../xdr/walk.js";
import type { EnvelopeView } from "../views.js";
import type { AssetEvent } from "./asset-event.js";

const MemoType = { none: 0, text: 1, id: 2 };
const HASH_SIZE = 32;

function i128(amount: bigint): Buffer {
  const bytes = Buffer.allocUnsafe(20);
  bytes.writeInt32BE(ScType.i128);
  bytes.writeBigInt64BE(amount >> 64n, 4);
  bytes.writeBigUInt64BE(BigInt.asUintN(64, amount), 12);
  return bytes;
}

/** A memo's bytes are copied as they are, since a text memo need not be UTF-8. */
function memoValue({ bytes, memoAt }: EnvelopeView): Buffer | undefined {
  const type = bytes.readInt32BE(memoAt);
  if (type === MemoType.none) return undefined;
  const body = bytes.subarray(memoAt + 4, skipMemo(viewOf(bytes), memoAt));
  if (type === MemoType.text) return Buffer.concat([words(ScType.string), body]);
  return Buffer.concat([type === MemoType.id ? words(ScType.u64) : words(ScType.bytes, HASH_SIZE), body]);
}

/** A muxed id beats the memo, and only an account gets the memo. */
function muxedIdValue(recipient: string, envelope: EnvelopeView): Buffer | undefined {
  if (recipient.startsWith("G")) return memoValue(envelope);
  const { kind, payload } = parseAddress(recipient);
  return kind === "muxed" ? Buffer.concat([words(ScType.u64), payload.subarray(HASH_SIZE)]) : undefined;
}

const AMOUNT_KEY = Buffer.concat([words(ScType.map, 1, 2), textScVal(ScType.symbol, "amount")]);
const MUXED_ID_KEY = textScVal(ScType.symbol, "to_muxed_id");
/** No extension, and a contract id. */
const BEFORE_CONTRACT = words(0, 1);
/** The type `contract`, and version 0 of the body. */
const AFTER_CONTRACT = words(1, 0);

function once<Value>(make: (key: string) => Value): (key: string) => Value {
  const known = new Map<string, Value>();
  return (key) => getOrAdd(known, key, make);
}

/** Writes ContractEvents as stellar-core does. It remembers every asset and party, so use one for a ledger. */
export class EventEncoder {
  readonly symbol = once((name) => textScVal(ScType.symbol, name));
  private readonly assetTopic = once((asset) => textScVal(ScType.string, asset));
  private readonly contract = once((asset) => {
    const contractId = assetContractId(asset, this.networkPassphrase);
    if (!contractId) throw new XdrError("a successful operation names an invalid asset");
    return parseAddress(contractId).payload;
  });
  /** A topic never has a muxed id. */
  private readonly partyTopic = once((party) => addressScVal(parseAddress(baseAddress(party))));

  constructor(readonly networkPassphrase: string) {}

  assetEvent(event: AssetEvent, envelope: EnvelopeView): Buffer {
    const topicsOf = (parties: readonly string[]) => [
      this.symbol(event.name),
      ...parties.map(this.partyTopic),
      this.assetTopic(event.asset),
    ];
    if (event.name === "set_authorized") {
      return this.event(event.asset, topicsOf([event.trustor]), words(ScType.bool, Number(event.authorized)));
    }
    const recipient = event.withMuxedId ? event.parties.at(-1) : undefined;
    const muxedId = recipient && muxedIdValue(recipient, envelope);
    const amount = i128(event.amount);
    const data = muxedId ? Buffer.concat([AMOUNT_KEY, amount, MUXED_ID_KEY, muxedId]) : amount;
    return this.event(event.asset, topicsOf(event.parties), data);
  }

  /** A negative amount is a refund. */
  feeEvent(payer: string, amount: bigint): Buffer {
    return this.event("native", [this.symbol("fee"), this.partyTopic(payer)], i128(amount));
  }

  /** An event of the asset's contract, from ScVals. */
  event(asset: string, topics: readonly Buffer[], data: Buffer): Buffer {
    const head = [BEFORE_CONTRACT, this.contract(asset), AFTER_CONTRACT, words(topics.length)];
    return Buffer.concat([...head, ...topics, data]);
  }
}
