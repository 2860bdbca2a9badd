import { printable } from "../../base/printable.js";
import { knownNetwork } from "../../chain/networks.js";
import type { Occurrence } from "../../decode/occurrence.js";
import type { Body, Message } from "../outbox/message.js";
import { type Decimals, type Units, unitsOf } from "./amounts.js";
import { clip } from "./clip.js";
import { renderTemplate } from "./template.js";

const MAX_VALUE = 200;
const MAX_LINE = 300;
const MAX_ARGUMENTS = 20;

export interface Presented {
  /** For a subject line. Not escaped. */
  readonly title: string;
  /** For a digest or a log. */
  readonly line: string;
  readonly text: string;
}

type Escape = (text: string) => string;

/** Words an alert. Everything that came from the chain passes through `escape`, and never holds a line break. */
export type Presenter = (message: Message, escape?: Escape) => Presented;

interface PresenterOptions {
  template?: string | undefined;
  passphraseOf: (network: string) => string | undefined;
  decimalsOf: (monitor: string, network: string, occurrence: Occurrence) => Decimals | undefined;
}

function explorerLink(passphrase: string, hash: string): string | undefined {
  const name = knownNetwork(passphrase);
  const path = name === "mainnet" ? "public" : name === "testnet" ? name : undefined;
  return path && `https://stellar.expert/explorer/${path}/tx/${hash}`;
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function shortenAddresses(text: string): string {
  return text.replace(/\b([GCMWBL][A-Z2-7]{3})[A-Z2-7]{48,61}([A-Z2-7]{4})\b/g, "$1…$2");
}

/** A template's view of a value: text escaped, and a list or a struct printed as JSON when used whole. */
function viewOf(value: unknown, safe: Escape): unknown {
  if (typeof value === "string") return safe(value);
  if (typeof value !== "object" || value === null) return value;
  const members = Object.entries(value).map(([key, member]) => [key, viewOf(member, safe)] as const);
  const view = Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members);
  return Object.defineProperty(view, Symbol.toPrimitive, { value: () => safe(asText(value)) });
}

/** A mark stands before its value, where text from the chain cannot imitate it and a cut cannot drop it. */
function fieldsOf({ args, tx: { memo } }: Occurrence, { scaled, unscaled }: Units): string[] {
  const { to_muxed_id_encoding: idEncoding, ...values } = { ...args, ...scaled };
  const labelOf = (key: string) => {
    if (key === "to_muxed_id" && idEncoding === "hex") return `${key} (hex)`;
    return unscaled.has(key) ? `${key} (unscaled)` : key;
  };
  const shown = Object.entries(values).filter(([, value]) => value !== null);
  const fields = shown
    .slice(0, MAX_ARGUMENTS)
    .map(([key, value]) => `${labelOf(key)}: ${clip(asText(value), MAX_VALUE)}`);
  if (shown.length > MAX_ARGUMENTS) fields.push(`and ${shown.length - MAX_ARGUMENTS} more`);
  if (memo && memo.type !== "none")
    fields.push(`${memo.encoding === "hex" ? "memo (hex)" : "memo"}: ${asText(memo.value)}`);
  return fields;
}

function describe(monitor: string, occurrence: Occurrence, units: Units) {
  const { name, address, block, tx } = occurrence;
  const amount = Object.values(units.scaled)[0];
  const title = `${monitor}: ${clip(name, 60)}${amount ? ` of ${amount}` : ""}${tx.status === "FAILED" ? " (failed)" : ""}`;
  const fields = fieldsOf(occurrence, units);
  const place = `${occurrence.kind === "operation" ? "source" : "contract"}: ${address}`;
  const brief = clip(shortenAddresses(`${title}, ${fields.join(", ")}`), MAX_LINE);
  return { title, line: `${brief} (ledger ${block.number})`, details: [...fields, place, `ledger: ${block.number}`] };
}

export function createPresenter({ template, passphraseOf, decimalsOf }: PresenterOptions): Presenter {
  return (message, escape = (text) => text) => {
    const safe = (text: string) => escape(printable(text));
    const { data, type, timestamp } = JSON.parse(message.body) as Body;
    if (!("occurrence" in data)) {
      const subject = "monitor" in data && "condition" in data ? data.monitor : (data.worker ?? message.network);
      const title = printable(`${subject}: ${type}`);
      return {
        title,
        line: safe(clip(`${title}: ${data.message}`, MAX_LINE)),
        text: `${safe(title)}\n${safe(data.message)}`,
      };
    }
    const { monitor, occurrence } = data;
    const passphrase = passphraseOf(message.network) ?? "";
    const units = unitsOf(occurrence, passphrase, decimalsOf(monitor, message.network, occurrence));
    const link = explorerLink(passphrase, occurrence.tx.hash);
    const { title, line, details } = describe(monitor, occurrence, units);
    if (template === undefined) {
      const text = [...[title, ...details].map(safe), link ?? `transaction: ${occurrence.tx.hash}`].join("\n");
      return { title: printable(title), line: safe(line), text };
    }
    const view = viewOf(
      { ...occurrence, type, timestamp, monitor, network: message.network, amounts: units.asAmounts, summary: line },
      safe,
    );
    // The services refuse an empty message.
    const text = renderTemplate(template, Object.assign(Object(view), { link }), safe).trim() || safe(line);
    return { title: printable(title), line: text.replace(/\s*\n\s*/g, " "), text };
  };
}
