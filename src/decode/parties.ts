// Finds the accounts that an event or a call names, as offsets into its bytes, so that a miss makes no string.
import { FILTERABLE_TOPICS } from "../chain/feed/needs.js";
import type { Invocation } from "../chain/ledger/calls/calls.js";
import { accountKeyAt } from "../chain/ledger/envelope.js";
import type { EventView, OperationView } from "../chain/ledger/views.js";
import { ScType } from "../chain/xdr/scval.js";
import { skipScVal } from "../chain/xdr/skip.generated.js";
import { viewOf } from "../chain/xdr/walk.js";
import { assetEvents, muxedIdAt } from "./catalogs/stellar-asset.js";
import { NameIndex } from "./matching/name-index.js";

/** Arms of ScAddress. */
const ACCOUNT = 0;
const MUXED_ACCOUNT = 2;

/** Where an account's 32-byte key starts, and the 8-byte id that makes it an M address. */
export interface Party {
  readonly keyAt: number;
  readonly idAt?: number;
}

export const TOKEN_EVENTS: ReadonlySet<string> = new Set(assetEvents.map(({ name }) => name));

const tokenEvents = new NameIndex(TOKEN_EVENTS);

/** The topic that holds the destination, in the events whose data may hold its muxed id. */
const DESTINATION_TOPICS = new Map<string | undefined, number>([
  ["transfer", 2],
  ["mint", 1],
]);

/** Adds the accounts in an ScVal that has been walked, however deep in its lists and maps they are. */
function addAccounts(view: DataView, start: number, found: Party[]): void {
  let at = start;
  for (let left = 1; left > 0; left--) {
    const type = view.getInt32(at);
    if ((type === ScType.vec || type === ScType.map) && view.getInt32(at + 4) === 1) {
      left += view.getInt32(at + 8) * (type === ScType.map ? 2 : 1);
      at += 12;
      continue;
    }
    const arm = type === ScType.address ? view.getInt32(at + 4) : undefined;
    if (arm === ACCOUNT) found.push({ keyAt: at + 12 });
    if (arm === MUXED_ACCOUNT) found.push({ keyAt: at + 16, idAt: at + 8 });
    at = skipScVal(view, at);
  }
}

/** The account of an operation's source. */
export function sourceParty({ bytes, sourceAt }: OperationView): Party {
  const keyAt = accountKeyAt(bytes, sourceAt);
  return { keyAt, idAt: keyAt === sourceAt + 4 ? undefined : sourceAt + 4 };
}

/** The accounts in a call's arguments, which must have been walked. */
export function partiesInArguments(bytes: Buffer, argsAt: readonly number[]): Party[] {
  const found: Party[] = [];
  for (const at of argsAt) addAccounts(viewOf(bytes), at, found);
  return found;
}

/** The account that makes a call, and those in its arguments. */
export function partiesOfCall(operation: OperationView, { argsAt }: Invocation): Party[] {
  return [sourceParty(operation), ...partiesInArguments(operation.bytes, argsAt)];
}

/**
 * The accounts in an event's topics. Token events are most of the network's, so a node is asked for them by account.
 * Their parties are therefore looked for only where a node can look, which is where SEP-41 puts them.
 */
export function partiesOfEvent({ bytes, topicsAt, dataAt }: EventView, withIds: boolean): Party[] {
  const view = viewOf(bytes);
  const found: Party[] = [];
  const name = tokenEvents.inScVal(bytes, topicsAt[0]);
  if (name === undefined && tokenEvents.inScVal(bytes, topicsAt[1]) === undefined) {
    for (const at of topicsAt) addAccounts(view, at, found);
    return found;
  }
  for (const [index, at] of topicsAt.entries()) {
    if (index >= FILTERABLE_TOPICS) break;
    if (view.getInt32(at) !== ScType.address || view.getInt32(at + 4) !== ACCOUNT) continue;
    const isDestination = withIds && index === DESTINATION_TOPICS.get(name);
    found.push({ keyAt: at + 12, idAt: isDestination ? muxedIdAt(bytes, dataAt) : undefined });
  }
  return found;
}
