import { SiderealError } from "../../../base/errors.js";
import { clashOf, closedTooEarly, type LedgerRange } from "../../close-times.js";
import type { LedgerHistory } from "../../ledger/history.js";
import type { LedgerStamp } from "../../ledger/views.js";
import { knownNetwork } from "../../networks.js";
import type { PoolMember } from "./pool-member.js";

/** The chain whose ledgers a store counts. */
export interface KnownChain {
  readonly passphrase: string;
  /** The ends of what one of its nodes held at one time. */
  readonly landmarks: LedgerRange;
  readonly archive?: Pick<LedgerHistory, "stamp">;
}

export type ChainComparison =
  /** Nothing that can be had tells the two apart. */
  | { readonly kind: "same" }
  /** The node has yet to reach a ledger that would tell. */
  | { readonly kind: "behind" }
  | { readonly kind: "other"; readonly known: LedgerStamp; readonly served: LedgerStamp };

/** A reset puts a ledger's number off by the whole life of the old chain, which is months. A halt is over sooner. */
const LONGEST_STANDSTILL_SECONDS = 7 * 86_400;

const SAME = { kind: "same" } as const;

const other = (known: LedgerStamp, served: LedgerStamp) => ({ kind: "other", known, served }) as const;

/** A question that fails proves nothing, and the other evidence decides. */
function withoutAnswer(error: unknown): undefined {
  if (error instanceof SiderealError) return undefined;
  throw error;
}

/** Any one event tells its ledger's close time, and a ledger without events is a small one. */
async function closeTimeOn(member: PoolMember, sequence: number, isHeld: boolean, signal?: AbortSignal) {
  const page = { startLedger: sequence, pagination: { limit: 1 } };
  if (isHeld) {
    const { events } = await member.call({ method: "getEvents", params: { ...page, endLedger: sequence + 1 } }, signal);
    if (events[0]?.ledger === sequence) return Math.floor(Date.parse(events[0].ledgerClosedAt) / 1000);
  }
  if (member.declinesLedgers) return undefined;
  // An archive node serves this below its range too.
  const { ledgers } = await member.call({ method: "getLedgers", params: page }, signal);
  return ledgers[0]?.sequence === sequence ? ledgers[0].ledgerCloseTime : undefined;
}

/** For a node that has dropped the landmarks. */
async function compareAcrossGap(
  { passphrase, landmarks, archive }: KnownChain,
  range: LedgerRange,
  signal?: AbortSignal,
) {
  const known = landmarks.latest;
  const archived = ({ sequence }: LedgerStamp) => archive?.stamp(sequence, signal).catch(withoutAnswer);
  const [ofKnown, ofNode] = await Promise.all([archived(known), archived(range.oldest)]);
  // An archive speaks for the node only if it has the node's own ledger.
  if (ofKnown && ofNode?.closeTime === range.oldest.closeTime) {
    return ofKnown.closeTime === known.closeTime ? SAME : other(known, ofKnown);
  }
  // Any other network may have been switched off for a month, or had its clock moved.
  const runsAlways = knownNetwork(passphrase) !== undefined;
  const isNewer = runsAlways && closedTooEarly(known, range.oldest, [landmarks, range], LONGEST_STANDSTILL_SECONDS);
  return isNewer ? other(known, range.oldest) : SAME;
}

/**
 * Whether a node that holds `range` is on the known chain. The ranges mostly tell: after a reset, the node's oldest
 * ledger has a lower number than a landmark, and closed later. Otherwise the node is asked when a landmark closed.
 */
export async function compareChain(
  member: PoolMember,
  range: LedgerRange,
  chain: KnownChain,
  signal?: AbortSignal,
): Promise<ChainComparison> {
  const { landmarks } = chain;
  const known = landmarks.latest;
  const clash = clashOf(landmarks, range);
  const sharesAnEnd = range.oldest.sequence === landmarks.oldest.sequence || range.latest.sequence === known.sequence;
  if (sharesAnEnd && !clash) return SAME;
  if (range.latest.sequence < known.sequence) return clash ? other(...clash) : { kind: "behind" };

  const isHeld = range.oldest.sequence <= known.sequence;
  const closeTime = await closeTimeOn(member, known.sequence, isHeld, signal).catch(withoutAnswer);
  if (closeTime !== undefined) return closeTime === known.closeTime ? SAME : other(known, { ...known, closeTime });
  if (clash) return other(...clash);
  return isHeld ? SAME : compareAcrossGap(chain, range, signal);
}
