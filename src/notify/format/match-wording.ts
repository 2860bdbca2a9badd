import { knownNetwork } from "../../chain/networks.js";
import type { Occurrence } from "../../decode/occurrence.js";
import type { Severity } from "../outbox/message.js";
import { type Decimals, genuineAsset, holdsWideInteger, type Units, unitsOf } from "./amounts.js";
import { clip } from "./clip.js";
import { boundIn, movedArgument } from "./movement.js";
import { asText } from "./template.js";
import { field, lineOf, type Wording, withSeverity } from "./wording.js";

const MAX_NAME = 60;
const MAX_ARGUMENTS = 20;
const MORE = "and";

export interface MatchField {
  /** The argument that it shows. */
  readonly key?: string;
  readonly label: string;
  readonly value: unknown;
}

/** The part of a message that depends on the kind of occurrence. */
interface Subject {
  /** What moved. It follows the name in the title. */
  readonly amount: string | undefined;
  readonly fields: readonly MatchField[];
  /** What its `address` is. */
  readonly place: string;
}

const isGiven = (value: unknown) => value !== undefined && value !== null;

function argumentFields(occurrence: Occurrence, { scaled, unscaled }: Units): MatchField[] {
  const { args } = occurrence;
  const { to_muxed_id_encoding: idEncoding, ...values } = { ...args, ...scaled };
  const labelOf = (key: string) => {
    if (key === "to_muxed_id" && idEncoding === "hex") return `${key} (hex)`;
    const marks = [boundIn(occurrence, key), unscaled.has(key) && "unscaled"].filter(Boolean);
    return marks.length > 0 ? `${key} (${marks.join(", ")})` : key;
  };
  const shown = Object.entries(values).filter(([, value]) => value !== null);
  const fields = shown.slice(0, MAX_ARGUMENTS).map(([key, value]) => ({ key, label: labelOf(key), value }));
  return shown.length > MAX_ARGUMENTS
    ? [...fields, { label: MORE, value: `${shown.length - MAX_ARGUMENTS} more` }]
    : fields;
}

function plainSubject(occurrence: Occurrence, units: Units): Subject {
  const { kind, address } = occurrence;
  const moved = movedArgument(occurrence);
  // A host function, such as an upload, is a call that has an account for its address.
  const place = kind === "operation" || address.startsWith("G") ? "source" : "contract";
  return { amount: moved && units.scaled[moved], fields: argumentFields(occurrence, units), place };
}

function paymentSubject(payment: Occurrence, { asAmounts }: Units, passphrase: string): Subject {
  const { from, to, muxed_id: muxedId, via } = payment.args;
  const asset = genuineAsset(payment, passphrase);
  const fields = Object.entries({
    // Anyone can issue a USDC, so the issuer comes before any cut.
    asset: asset ?? "none, the token is not an asset contract",
    from,
    to,
    "muxed id": muxedId,
    via,
    sent: asAmounts.sent,
  });
  return {
    amount: asAmounts.amount,
    fields: fields.filter(([, value]) => isGiven(value)).map(([label, value]) => ({ key: label, label, value })),
    place: "token",
  };
}

export function errorName({ tx: { error } }: Occurrence): string | undefined {
  if (!error) return undefined;
  const code = `${error.type} error ${error.code}`;
  return error.name ? `${clip(error.name, MAX_NAME)} (${code})` : code;
}

/** An argument's name has no space, so these labels cannot be mistaken for one. */
function outcomeFields(occurrence: Occurrence, { scaled }: Units): MatchField[] {
  const { caller, depth, result, tx } = occurrence;
  const fields: MatchField[] = [];
  if (caller) fields.push({ label: "called by", value: `${caller}, at depth ${depth}` });
  if (isGiven(result)) {
    const couldMislead = Object.keys(scaled).length > 0 && holdsWideInteger(result);
    fields.push({ label: couldMislead ? "call result (unscaled)" : "call result", value: result });
  }
  if (tx.error?.contract) fields.push({ label: "failed in", value: tx.error.contract });
  return fields;
}

function memoFields({ tx: { memo } }: Occurrence): MatchField[] {
  return memo && memo.type !== "none"
    ? [{ label: memo.encoding === "hex" ? "memo (hex)" : "memo", value: memo.value }]
    : [];
}

export function subjectOf(occurrence: Occurrence, units: Units, passphrase: string): Subject {
  const isPayment = occurrence.kind === "payment";
  const subject = isPayment ? paymentSubject(occurrence, units, passphrase) : plainSubject(occurrence, units);
  return { ...subject, fields: [...subject.fields, ...memoFields(occurrence), ...outcomeFields(occurrence, units)] };
}

function asLine({ key, label, value }: MatchField): string {
  return key === undefined && label === MORE ? `${MORE} ${asText(value)}` : field(label, value);
}

function explorerLink(passphrase: string, hash: string): string | undefined {
  const name = knownNetwork(passphrase);
  const path = name === "mainnet" ? "public" : name === "testnet" ? name : undefined;
  return path && `https://stellar.expert/explorer/${path}/tx/${hash}`;
}

export function matchWording(
  { monitor, severity, occurrence }: { monitor: string; severity?: Severity; occurrence: Occurrence },
  passphrase: string,
  decimals: Decimals | undefined,
): Wording {
  const { name, address, block, tx } = occurrence;
  const units = unitsOf(occurrence, passphrase, decimals);
  const subject = subjectOf(occurrence, units, passphrase);
  const amount = subject.amount ? ` of ${subject.amount}` : "";
  const error = errorName(occurrence);
  const failure = tx.status === "FAILED" ? ` (failed)${error ? `: ${error}` : ""}` : "";
  const title = withSeverity(`${monitor}: ${clip(name, MAX_NAME)}${amount}${failure}`, severity);

  const fields = subject.fields.map(asLine);
  const link = explorerLink(passphrase, tx.hash);
  return {
    title,
    severity,
    line: lineOf([title, ...fields].join(", "), block.number),
    details: [
      ...fields,
      `${subject.place}: ${address}`,
      `ledger: ${block.number}`,
      ...(link ? [] : [`transaction: ${tx.hash}`]),
    ],
    values: { ...occurrence, amounts: units.asAmounts, link },
  };
}
