import { assetContractId } from "../../chain/xdr/address.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { type Decimals, genuineAsset, unitsOf } from "./amounts.js";
import { clip } from "./clip.js";
import { errorName, type MatchField, subjectOf } from "./match-wording.js";
import { movedArgument, movedAsset } from "./movement.js";
import { asText } from "./template.js";
import { tokenOf } from "./token-decimals.js";
import { MAX_VALUE, shortenAddresses } from "./wording.js";

/** A match in the words of the sinks, in parts that a table can lay out. Nothing in it is escaped. */
export interface MatchSummary {
  readonly amount: string | null;
  readonly from: string | null;
  readonly to: string | null;
  readonly token: { readonly contract: string; readonly asset: string | null } | null;
  readonly error: string | null;
  readonly fields: { label: string; value: string }[];
}

const textIn = (value: unknown) => (typeof value === "string" ? value : null);

function partiesOf(occurrence: Occurrence) {
  const { kind, name, address, args } = occurrence;
  if (kind !== "operation") return { from: textIn(args.from), to: textIn(args.to), arguments: ["from", "to"] };
  if (name === "Clawback") return { from: textIn(args.from), to: address, arguments: ["from"] };
  return { from: movedAsset(occurrence) ? address : null, to: textIn(args.destination), arguments: ["destination"] };
}

const assetName = (asset: string) => (asset === "native" ? "XLM" : shortenAddresses(asset));

function tokenIn(occurrence: Occurrence, passphrase: string) {
  if (occurrence.kind === "operation") {
    const { asset = "", argument } = movedAsset(occurrence) ?? {};
    const contract = assetContractId(asset, passphrase);
    return { token: contract ? { contract, asset: assetName(asset) } : null, argument };
  }
  const asset = genuineAsset(occurrence, passphrase);
  const contract = asset ? assetContractId(asset, passphrase) : tokenOf(occurrence);
  const isNamed = asset !== undefined || occurrence.kind === "payment";
  return {
    token: contract ? { contract, asset: asset ? assetName(asset) : null } : null,
    argument: isNamed ? "asset" : undefined,
  };
}

/** These say how to read `to_muxed_id`, and its label has done that. */
function withMemoNamed(field: MatchField, { args }: Occurrence): MatchField[] {
  if (field.key === "to_muxed_id_type") return [];
  const isMemo = field.key === "to_muxed_id" && ["text", "bytes"].includes(textIn(args.to_muxed_id_type) ?? "");
  return [isMemo ? { ...field, label: field.label.replace("to_muxed_id", "memo") } : field];
}

export function matchSummary(occurrence: Occurrence, passphrase: string, decimals?: Decimals): MatchSummary {
  const { kind, address, args, tx } = occurrence;
  const { amount, fields, place } = subjectOf(occurrence, unitsOf(occurrence, passphrase, decimals), passphrase);
  const { from, to, arguments: parties } = partiesOf(occurrence);
  const { token, argument } = tokenIn(occurrence, passphrase);
  const shownApart = [...parties.filter((key) => textIn(args[key])), argument, amount && movedArgument(occurrence)];
  const others = fields
    .filter(({ key }) => key === undefined || !shownApart.includes(key))
    .flatMap((field) => withMemoNamed(field, occurrence));

  const caller = kind === "function_call" && ![from, address].includes(tx.source ?? address) && tx.source;
  if (caller) others.push({ label: "sent by", value: caller });
  if (!token) others.push({ label: place, value: address });
  return {
    amount: amount ?? null,
    from: from && clip(from, MAX_VALUE),
    to: to && clip(to, MAX_VALUE),
    token,
    error: errorName(occurrence) ?? null,
    fields: others.map(({ label, value }) => ({ label, value: clip(asText(value), MAX_VALUE) })),
  };
}
