import { placeOf } from "../../../chain/ledger/ids.js";
import type { Memo } from "../../../chain/ledger/views.js";
import { knownNetwork } from "../../../chain/networks.js";
import { formatInstant } from "../../../chain/time-text.js";
import { formatAddress, parseAddress } from "../../../chain/xdr/address.js";
import type { Args } from "../../../chain/xdr/value.js";
import type { CallNode } from "../../../decode/calls/call-tree.js";
import type { TxError } from "../../../decode/kinds/record.js";
import type { Occurrence } from "../../../decode/occurrence.js";
import type { PaymentArgs } from "../../../decode/payments/payment-record.js";
import { ASSET_DECIMALS, amountsOf, formatUnits } from "../../../notify/format/amounts.js";
import type { TransactionRecord } from "./transaction-record.js";
import { inert, nameText, quoted, valueText } from "./value-text.js";

/** Of calls, payments and events each. A transaction has at most this many operations. */
const MAX_ITEMS = 100;
const MAX_ARGUMENTS = 20;
const LABEL_WIDTH = 12;

/** One without text is left out. */
type Field = readonly [label: string, text: string | null | undefined | false];

const indented = (lines: readonly string[], by = "  ") => lines.map((line) => by + line);
const leftOut = (count: number, what: string) =>
  count > 0 ? [`… ${count} more ${what}, which --format jsonl has`] : [];

function fieldLines(fields: readonly Field[]): string[] {
  return fields.flatMap(([label, text]) => (text ? `${label.padEnd(LABEL_WIDTH - 2)}  ${text}` : []));
}

/** A colon marks a name from the chain, so an argument that is called `returned` is not taken for the result. */
function argumentLines(args: Args, amounts: Record<string, string> = {}): string[] {
  const all = Object.entries(args);
  const lines = all.slice(0, MAX_ARGUMENTS).map(([name, value]) => {
    const amount = Object.hasOwn(amounts, name) ? ` (${inert(`${amounts[name]}`)})` : "";
    return `${nameText(name)}: ${valueText(value)}${amount}`;
  });
  return [...lines, ...leftOut(all.length - MAX_ARGUMENTS, "arguments")];
}

function errorText({ type, code, name }: TxError): string {
  const numbered = `${type} error ${code}`;
  return name === null ? numbered : `${nameText(name)} (${numbered})`;
}

function memoText({ type, value, encoding }: Memo): string {
  if (value === null) return "none";
  if (encoding === "utf8") return `text ${quoted(`${value}`)}`;
  return type === "text" ? `text that is not UTF-8, ${value}` : `${type} ${value}`;
}

function assetAmount(amount: bigint, asset: string): string {
  return `${formatUnits(amount, ASSET_DECIMALS)} ${asset === "native" ? "XLM" : valueText(asset)}`;
}

function summaryLines(record: TransactionRecord, passphrase: string): string[] {
  const { status, error, block, source, feeSource, feeCharged, innerHash, memo } = record;
  const network = knownNetwork(passphrase) ?? quoted(passphrase);
  return fieldLines([
    ["status", status],
    ["error", error && `${errorText(error)}${error.name === null ? ", which no spec names" : ""}`],
    [error?.type === "contract" ? "raised by" : "raised in", error?.contract],
    ["ledger", `${block.number} on ${network}`],
    ["time", formatInstant(block.timestamp * 1000)],
    ["source", source],
    ["fee payer", innerHash ? `${feeSource} (fee bump)` : feeSource],
    ["fee", assetAmount(feeCharged, "native")],
    ["inner hash", innerHash],
    ["memo", memoText(memo)],
  ]);
}

/** An item's first line follows its number, and the others stand under that. */
function numbered(number: number, title: string, details: readonly string[]): string[] {
  const mark = `${number}. `;
  return [mark + title, ...indented(details, " ".repeat(mark.length))];
}

function listLines<Item>(items: readonly Item[], what: string, show: (item: Item, number: number) => string[]) {
  const shown = items.slice(0, MAX_ITEMS).flatMap((item, index) => show(item, index + 1));
  return [...shown, ...leftOut(items.length - MAX_ITEMS, what)];
}

function operationMark({ status, results }: TransactionRecord, index: number): string {
  if (status === "SUCCESS") return "";
  const result = results[index];
  if (result === undefined) return "  NOT APPLIED";
  return result === "success" ? "  ROLLED BACK" : `  FAILED: ${result}`;
}

function operationLines(record: TransactionRecord, passphrase: string): string[] {
  return record.operations.flatMap((operation) => {
    const { id, kind, name, address, args } = operation;
    const index = placeOf(id).operation;
    const mark = operationMark(record, index);
    if (kind === "function_call") {
      // The tree has the arguments, unless it cannot be read.
      const details = record.call ? [] : argumentLines(args);
      return numbered(index + 1, `InvokeHostFunction ${nameText(name)}  ${address}${mark}`, details);
    }
    const own = fieldLines([["source", address !== record.source && address]]);
    return numbered(index + 1, name + mark, [...own, ...argumentLines(args, amountsOf(operation, passphrase))]);
  });
}

/** The M or W address, which is what the payer was given. */
function muxedAddress(base: string, id: bigint): string {
  const { kind, payload } = parseAddress(base);
  const idBytes = Buffer.alloc(8);
  idBytes.writeBigUInt64BE(id);
  return formatAddress({
    kind: kind === "contract" ? "muxedContract" : "muxed",
    payload: Buffer.concat([payload, idBytes]),
  });
}

function paymentLines({ address, args }: Occurrence, number: number): string[] {
  const { from, to, muxed_id: muxedId, asset, amount, via, sent } = args as PaymentArgs;
  const title = asset === null ? `${amount} (unscaled) of token ${address}` : assetAmount(amount, asset);
  const details = fieldLines([
    ["from", from],
    ["to", to],
    ["muxed id", muxedId !== null && `${muxedId}, as ${muxedAddress(to, muxedId)}`],
    ["via", via],
    ["sent", sent && assetAmount(sent.amount, sent.asset)],
  ]);
  return numbered(number, title, details);
}

function eventLines(event: Occurrence, number: number, passphrase: string): string[] {
  const details = argumentLines(event.args, amountsOf(event, passphrase));
  return numbered(number, `${nameText(event.name)}  ${event.address}`, details);
}

const CALL_MARKS = { SUCCESS: "", FAILED: "  FAILED", ROLLED_BACK: "  ROLLED BACK", UNKNOWN: "  END NOT RECORDED" };

const callsIn = (call: CallNode): CallNode[] => [call, ...call.calls.flatMap(callsIn)];

/** The first calls, and however late they come, those that lead to what ended the transaction. */
function shownCalls(root: CallNode): Set<CallNode> {
  const shown = new Set(callsIn(root).slice(0, MAX_ITEMS));
  for (let call: CallNode | undefined = root; call?.status === "FAILED"; call = call.calls.at(-1)) shown.add(call);
  return shown;
}

/** A raw call has its arguments in one list, of which each gets a line. */
function callArguments({ schema, args }: CallNode): Args {
  const { values } = args;
  if (schema !== null || !Array.isArray(values)) return args;
  return Object.fromEntries(values.map((value, index) => [`arg${index + 1}`, value]));
}

function callLines(call: CallNode, shown: ReadonlySet<CallNode>): string[] {
  const { name, address, result, status, error, calls } = call;
  const title = `${nameText(name)}  ${address}${CALL_MARKS[status]}${error ? `: ${errorText(error)}` : ""}`;
  const details = [
    ...argumentLines(callArguments(call)),
    ...fieldLines([["returned", result !== undefined && result !== null && valueText(result)]]),
  ];
  const branches = calls.filter((each) => shown.has(each)).map((each) => callLines(each, shown));
  const hidden = calls.filter((each) => !shown.has(each)).flatMap(callsIn).length;
  // Those that are left out were made before the one that failed.
  const last = calls.at(-1);
  if (hidden > 0) branches.splice(last && shown.has(last) ? -1 : branches.length, 0, leftOut(hidden, "calls"));
  const drawn = branches.flatMap((lines, index) => {
    const [first, rest] = index === branches.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return lines.map((line, at) => (at === 0 ? first : rest) + line);
  });
  return [title, ...indented(details, branches.length > 0 ? "│  " : "   "), ...drawn];
}

/** For a person. Only its own headings start in the first column, and its length is bounded. */
export function transactionPage(record: TransactionRecord, passphrase: string): string {
  const { hash, status, payments, call, events, notes } = record;
  const noPayments = status === "FAILED" ? "None: a failed transaction moves nothing but its fee." : "None found.";
  const sections: [heading: string, lines: string[]][] = [
    [`Transaction ${hash}`, summaryLines(record, passphrase)],
    ["Operations", operationLines(record, passphrase)],
    ["Payments", payments.length > 0 ? listLines(payments, "payments", paymentLines) : [noPayments]],
    ["Calls", call ? callLines(call, shownCalls(call)) : []],
    ["Events", listLines(events, "events", (event, number) => eventLines(event, number, passphrase))],
    ["Notes", notes.map(inert)],
  ];
  const filled = sections.filter(([, lines]) => lines.length > 0);
  return filled.map(([heading, lines]) => `${[heading, ...indented(lines)].join("\n")}\n`).join("\n");
}
