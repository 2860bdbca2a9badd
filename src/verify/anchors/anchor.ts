// An anchor is a log's newest hash, written to a data entry of the operator's account. The chain dates and signs it.
import { Operation, xdr } from "@stellar/stellar-sdk";
import { inPieces } from "../../base/in-pieces.js";
import { dataWriteIn } from "../../chain/ledger/derive/data-write.js";
import { type DataEntry, dataEntries } from "../../chain/ledger/derive/entry-changes.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { XdrReader } from "../../chain/xdr/reader.js";
import { KEYS_A_REQUEST, type ReadOptions } from "../../submit/channels/accounts.js";
import { accountBytes } from "../../submit/sending/envelopes.js";

const ENTRY_NAME = "sidereal";

/** A change counts as anchored if its anchor landed at most this many ledgers after it took effect. */
export const TIMELY_LEDGERS = 12;

/** An account whose anchor nothing waits for is looked at about once an hour. */
export const QUIET_LOOK_LEDGERS = 720;

export interface Anchor {
  readonly hash: string;
  readonly ledger: number;
  /** Absent if its ledger could not be read, and only the account or the next anchor has shown it. */
  readonly transaction?: string;
}

export interface AccountAnchor {
  /** The ledger as of which this is true. */
  readonly asOf: number;
  /** Undefined if the account has no such entry. */
  readonly anchor: Anchor | undefined;
}

/** What one ledger did to an account's anchor. */
export interface AnchorWrite {
  readonly before: Anchor | undefined;
  readonly after: Anchor | undefined;
}

export function isSameAnchor(a: Anchor | undefined, b: Anchor | undefined): boolean {
  return a?.hash === b?.hash && a?.ledger === b?.ledger;
}

const anchorOf = ({ value, lastModifiedLedger }: DataEntry): Anchor => ({ hash: value, ledger: lastModifiedLedger });

export function anchorOperation(operator: string, hash: string): Uint8Array {
  return Operation.manageData({ source: operator, name: ENTRY_NAME, value: Buffer.from(hash, "hex") }).toXdr();
}

function keyOf(operator: string): string {
  const accountId = xdr.PublicKey.publicKeyTypeEd25519(accountBytes(operator));
  return xdr.LedgerKey.data(new xdr.LedgerKeyData({ accountId, dataName: ENTRY_NAME })).toXdr("base64");
}

function readEntry(entry: { xdr: string; lastModifiedLedgerSeq: number }): Anchor {
  const reader = new XdrReader(Buffer.from(entry.xdr, "base64"));
  reader.expect(dataEntries.type, "LedgerEntryType");
  dataEntries.key(reader);
  return anchorOf(dataEntries.rest(reader, entry.lastModifiedLedgerSeq));
}

/** The newest anchor of each account, in the same order. */
export async function readAnchors(
  client: SorobanRpcClient,
  operators: readonly string[],
  options: ReadOptions = {},
): Promise<AccountAnchor[]> {
  const found: AccountAnchor[] = [];
  for (const keys of inPieces(operators.map(keyOf), KEYS_A_REQUEST)) {
    const { entries, latestLedger: asOf } = await client.getLedgerEntries(keys, options);
    const anchors = new Map(entries.map((entry) => [entry.key, readEntry(entry)]));
    for (const key of keys) found.push({ asOf, anchor: anchors.get(key) });
  }
  return found;
}

export async function readAnchor(client: SorobanRpcClient, operator: string, options?: ReadOptions) {
  return (await readAnchors(client, [operator], options))[0] as AccountAnchor;
}

/** A ledger's meta shows what an anchor replaced, which links each to the one before. Throws for an unreadable ledger. */
export async function anchorWriteIn(
  history: LedgerHistory,
  operator: string,
  ledger: number,
  signal?: AbortSignal,
): Promise<AnchorWrite> {
  for await (const slice of history.transactions({ from: ledger, to: ledger }, signal)) {
    const { before, after, txHash: transaction } = dataWriteIn(slice, operator, ENTRY_NAME) ?? {};
    return { before: before && anchorOf(before), after: after && { hash: after.value, ledger, transaction } };
  }
  return { before: undefined, after: undefined };
}
