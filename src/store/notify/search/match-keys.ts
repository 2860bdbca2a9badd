import { hash } from "node:crypto";
import { baseAddress, formatAddress, tryParseAddress } from "../../../chain/xdr/address.js";
import type { OccurrenceOf } from "../../../decode/kinds/record.js";

// A key is a number below 2^53. Ledgers and times keep their order, each in a stretch of its own, and terms are hashed.
export const EVERY_MATCH = 0;
export const STRETCH = 2 ** 40;
export const LEDGERS = STRETCH;
export const TIMES = 2 * STRETCH;
const TERMS = 2 ** 52;

/** A term is an address, a transaction's hash, or the name of a monitor or a network behind its prefix. */
export function keyOf(term: string): number {
  return TERMS + Number.parseInt(hash("sha256", term).slice(0, 13), 16);
}

export const monitorTerm = (id: string) => `monitor:${id}`;
export const networkTerm = (id: string) => `network:${id}`;

/** Events and payments give a muxed address as an account and an id, so that is how every one is kept. */
export function addressTerm(address: string): string {
  const payload = /^[MW]/.test(address) ? tryParseAddress(address)?.payload : undefined;
  return payload ? `${baseAddress(address)}:${payload.readBigUInt64BE(32)}` : address;
}

const STRKEY = /^(?:[GCL][A-Z2-7]{55}|B[A-Z2-7]{57}|[MW][A-Z2-7]{68})$/;
const HEX_ADDRESS = /^0x0(?:[014][0-9a-f]{64}|3[0-9a-f]{66}|[25][0-9a-f]{80})$/;
const HEX_KINDS = ["account", "contract", "muxed", "claimableBalance", "liquidityPool", "muxedContract"] as const;

function strKeyIn(value: unknown): string | undefined {
  if (typeof value !== "string" || value.length < 56) return undefined;
  if (STRKEY.test(value)) return value;
  const kind = HEX_ADDRESS.test(value) ? HEX_KINDS[Number(value[3])] : undefined;
  return kind && formatAddress({ kind, payload: Buffer.from(value.slice(4), "hex") });
}

function addAddresses(value: unknown, terms: Set<string>): void {
  if (typeof value === "object" && value !== null) {
    for (const member of Object.values(value)) addAddresses(member, terms);
    return;
  }
  const address = strKeyIn(value);
  if (!address) return;
  const term = addressTerm(address);
  terms.add(term);
  if (term !== address) terms.add(baseAddress(address));
}

function muxedRecipient({ kind, args }: OccurrenceOf): string | undefined {
  const id = kind === "payment" ? args.muxed_id : args.to_muxed_id_type === "text" ? undefined : args.to_muxed_id;
  const to = typeof id === "string" && strKeyIn(args.to);
  return to ? `${to}:${id}` : undefined;
}

/** The transaction, and every address in the occurrence, however deep in its arguments. */
export function termsOf(occurrence: OccurrenceOf): Set<string> {
  const terms = new Set([occurrence.tx.hash]);
  addAddresses(occurrence, terms);
  const recipient = muxedRecipient(occurrence);
  return recipient ? terms.add(recipient) : terms;
}

const ASSET_ARGUMENTS = ["asset", "send_asset", "dest_asset", "selling", "buying", "line"];

/** An operation names its tokens as assets. Any other occurrence has its token's contract for its address. */
export function assetsOf({ kind, name, args }: OccurrenceOf): string[] {
  // AllowTrust has a bare code.
  if (kind !== "operation" || name === "AllowTrust") return [];
  if (name === "CreateAccount" || name === "AccountMerge") return ["native"];
  return ASSET_ARGUMENTS.map((key) => args[key]).filter((asset) => typeof asset === "string");
}
