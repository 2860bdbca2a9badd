// The payments of a contract call, from its tokens' events (SEP-41).
import { XdrReader } from "../../xdr/reader.js";
import { ScType } from "../../xdr/scval.js";
import { skipScVal } from "../../xdr/skip.generated.js";
import { viewOf } from "../../xdr/walk.js";
import { invocationOf } from "../calls/calls.js";
import { indexOf } from "../ids.js";
import type { EventView, OperationView } from "../views.js";
import type { AssetToken, AssetTokens } from "./asset-tokens.js";
import { muxedIdOf, type Party, type Payment, type PaymentView, type Token } from "./payment.js";

const AddressArm = { account: 0, contract: 1, muxedAccount: 2, muxedContract: 5 };
const NAMES = ["transfer", "mint", "burn", "clawback"] as const;
/** Twelve characters of code, a colon and an issuer. */
const MAX_ASSET_LENGTH = 69;

/** Whether the XDR string at `at` is this ASCII text. */
function spells(bytes: Buffer, at: number, text: string): boolean {
  if (viewOf(bytes).getInt32(at) !== text.length) return false;
  for (let index = 0; index < text.length; index++) if (bytes[at + 4 + index] !== text.charCodeAt(index)) return false;
  return true;
}

const typeAt = (bytes: Buffer, at: number) => viewOf(bytes).getInt32(at);

function isText(bytes: Buffer, at: number, text: string): boolean {
  const type = typeAt(bytes, at);
  return (type === ScType.symbol || type === ScType.string) && spells(bytes, at + 4, text);
}

/** The account or the contract in the ScVal at `at`, if it holds one. */
function partyAt(bytes: Buffer, at: number | undefined): Party | undefined {
  if (at === undefined || typeAt(bytes, at) !== ScType.address) return undefined;
  switch (typeAt(bytes, at + 4)) {
    case AddressArm.account:
      return { kind: "account", bytes, keyAt: at + 12 };
    case AddressArm.contract:
      return { kind: "contract", bytes, keyAt: at + 8 };
    case AddressArm.muxedAccount:
      return { kind: "account", bytes, keyAt: at + 16, idAt: at + 8 };
    case AddressArm.muxedContract:
      return { kind: "contract", bytes, keyAt: at + 16, idAt: at + 8 };
    default:
      return undefined;
  }
}

/** Where the amount and the destination's id start. The data is an i128, or a map that may have other keys too. */
function dataOf({ bytes, dataAt }: EventView): { amountAt?: number; idAt?: number } {
  const view = viewOf(bytes);
  if (view.getInt32(dataAt) === ScType.i128) return { amountAt: dataAt + 4 };
  const found: { amountAt?: number; idAt?: number } = {};
  if (view.getInt32(dataAt) !== ScType.map || view.getInt32(dataAt + 4) === 0) return found;
  let keyAt = dataAt + 12;
  for (let left = view.getInt32(dataAt + 8); left > 0; left--) {
    const valueAt = skipScVal(view, keyAt);
    const type = view.getInt32(valueAt);
    if (type === ScType.i128 && isText(bytes, keyAt, "amount")) found.amountAt ??= valueAt + 4;
    if (type === ScType.u64 && isText(bytes, keyAt, "to_muxed_id")) found.idAt ??= valueAt + 4;
    keyAt = skipScVal(view, valueAt);
  }
  return found;
}

/** Any contract can name an asset in its last topic, so the name is believed only from the contract that it derives to. */
function genuineAsset(event: EventView, tokens: AssetTokens): AssetToken | undefined {
  const reader = new XdrReader(event.bytes, event.topicsAt.at(-1));
  if (reader.int32() !== ScType.string) return undefined;
  const size = reader.length();
  const token = size > MAX_ASSET_LENGTH ? undefined : tokens.named(reader.text(size));
  return token?.contractId === event.contractId ? token : undefined;
}

/** The event of a transfer to the issuer has no muxed id. Where the operation itself is that transfer, its arguments do. */
function issuerAsCalled(issuer: Party, event: EventView, operation: OperationView): Party {
  const { bytes } = operation;
  const invocation = invocationOf(operation);
  if (!invocation || !spells(bytes, invocation.nameAt, "transfer")) return issuer;
  if (new XdrReader(bytes, invocation.addressAt).address() !== event.contractId) return issuer;
  return partyAt(bytes, invocation.argsAt[1]) ?? issuer;
}

/**
 * Undefined for an event that tells of no payment. One payment has had two forms, and a new export rewrites the old
 * one, so both must read alike. An asset's mint is therefore from its issuer, and its burn is to its issuer:
 *
 *     before protocol 23                since             reads as
 *     transfer, issuer, Bob, asset      mint, Bob, asset  the issuer to Bob
 *     mint, admin, Bob, asset           mint, Bob, asset  the issuer to Bob
 *     transfer, Bob, issuer, asset      burn, Bob, asset  Bob to the issuer
 *
 * Any other token has no issuer: its mint is from nobody, and what it burns or claws back reaches nobody.
 */
export function contractPayment(
  event: EventView,
  operation: OperationView,
  tokens: AssetTokens,
): PaymentView | undefined {
  const { bytes, firstTopicAt } = event;
  if (firstTopicAt < 0 || event.contractAt < 0 || event.type !== "contract") return undefined;
  const name = NAMES.find((known) => isText(bytes, firstTopicAt, known));
  if (!name) return undefined;

  const { topicsAt } = event;
  const namesAsset = typeAt(bytes, topicsAt.at(-1) ?? firstTopicAt) === ScType.string;
  const partyCount = topicsAt.length - (namesAsset ? 2 : 1);
  const fits = partyCount === 2 ? name !== "burn" : partyCount === 1 && name !== "transfer";
  if (!fits) return undefined;
  const first = partyAt(bytes, topicsAt[1]);
  const last = partyCount === 1 ? first : partyAt(bytes, topicsAt[2]);
  const { amountAt, idAt } = dataOf(event);
  if (!first || !last || amountAt === undefined) return undefined;

  const issuer = name === "transfer" ? undefined : genuineAsset(event, tokens)?.issuer;
  const isCredit = name === "transfer" || name === "mint";
  const sender = isCredit ? (name === "mint" ? issuer : first) : last;
  const recipient = isCredit
    ? { ...last, idAt: last.idAt ?? idAt }
    : issuer && issuerAsCalled(issuer, event, operation);
  if (!recipient) return undefined;
  const via = name === "clawback" ? "clawback" : "contract";
  return new ContractPayment(event, sender, recipient, amountAt, via, tokens);
}

class ContractPayment implements PaymentView {
  constructor(
    private readonly event: EventView,
    readonly sender: Party | undefined,
    readonly recipient: Party,
    private readonly amountAt: number,
    private readonly via: Payment["via"],
    private readonly tokens: AssetTokens,
  ) {}

  get index(): number {
    return indexOf(this.event.id);
  }

  token(): Token {
    return genuineAsset(this.event, this.tokens) ?? { contractId: this.event.contractId, asset: null };
  }

  read(): Payment | undefined {
    const { sender, recipient, via } = this;
    const amount = new XdrReader(this.event.bytes, this.amountAt).wide(2, true);
    if (amount <= 0n) return undefined;
    return { from: sender ?? null, to: recipient, muxedId: muxedIdOf(recipient), amount, via, sent: undefined };
  }
}
