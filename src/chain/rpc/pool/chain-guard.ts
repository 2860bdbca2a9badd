import pLimit from "p-limit";
import { backoff } from "../../../base/backoff.js";
import type { Clock } from "../../../base/clock.js";
import { getOrAdd } from "../../../base/get-or-add.js";
import { clashOf, type LedgerRange } from "../../close-times.js";
import type { LedgerStamp } from "../../ledger/views.js";
import { knownNetwork } from "../../networks.js";
import { type Answer, type Method, TIP_PROBE } from "../methods.js";
import { RpcError } from "../rpc-error.js";
import { compareChain, type KnownChain } from "./compare-chain.js";
import type { PoolMember } from "./pool-member.js";

/** Behind a balancer, one answer can come from a node of another chain than the rest. */
const COMPARISONS = 3;
const RECHECK_MS = { first: 1_000, most: 30_000 };
export const RESET_HINT =
  "If the network was reset or the sandbox restarted, start with a new store. Otherwise correct the endpoint's URL.";

/** What is known of one endpoint's chain. */
interface Standing {
  readonly inTurn: ReturnType<typeof pLimit>;
  /** Counts the comparisons that have ended, so that calls which wait together share one. */
  comparisons: number;
  /** What its last answer showed. */
  range?: LedgerRange;
  /** The landmarks that it had not reached when it was compared. */
  awaited?: LedgerRange;
  stray?: { readonly error: RpcError; readonly times: number; readonly recheckAt: number };
}

/** Whether a network may start again under the same passphrase. */
export const mayBeReset = (passphrase: string) => knownNetwork(passphrase) !== "mainnet";

/** Undefined for an answer that lacks close times. */
export function rangeIn(answer: Answer<Method>): LedgerRange | undefined {
  if (!("oldestLedger" in answer)) return undefined;
  const [oldestTime, latestTime] =
    "transactions" in answer
      ? [answer.oldestLedgerCloseTimestamp, answer.latestLedgerCloseTimestamp]
      : [answer.oldestLedgerCloseTime, answer.latestLedgerCloseTime];
  if (!oldestTime || !latestTime) return undefined;
  const latest = { sequence: answer.latestLedger, closeTime: latestTime };
  // The range of getLedgers takes in an archive node's datastore, so only its tip is sure.
  return { oldest: "ledgers" in answer ? latest : { sequence: answer.oldestLedger, closeTime: oldestTime }, latest };
}

type Probe = typeof TIP_PROBE | { readonly method: "getHealth" };

/** getHealth comes second, since old nodes give no close times with it, and a stalled one no answer. */
export async function askForRange(call: (probe: Probe) => Promise<Answer<Method>>): Promise<LedgerRange | undefined> {
  try {
    return rangeIn(await call(TIP_PROBE));
  } catch (error) {
    if (!(error instanceof RpcError && error.details.declined)) throw error;
    return rangeIn(await call({ method: "getHealth" }));
  }
}

function otherChain(member: PoolMember, known: LedgerStamp, served: LedgerStamp): RpcError {
  const closing = ({ sequence, closeTime }: LedgerStamp) =>
    `ledger ${sequence} closed at ${new Date(closeTime * 1000).toJSON()?.replace(".000", "")}`;
  const proof = `its ${closing(served)}, and the store's ${closing(known)}`;
  const message = `The endpoint "${member.name}" serves another chain than the store was filled from, as after a reset: ${proof}`;
  return new RpcError("network_reset", message, { hint: RESET_HINT });
}

/**
 * Keeps a pool to one chain, where the passphrase cannot. An endpoint is compared with the landmarks whenever its
 * passphrase is checked. In between, the close times that come with its answers must follow from one another.
 */
export class ChainGuard {
  private chain: KnownChain | undefined;
  private readonly standings = new Map<PoolMember, Standing>();

  constructor(
    private readonly members: readonly PoolMember[],
    private readonly clock: Clock,
  ) {}

  /** They move on with the answers, so that the nodes still hold them after a long stop. */
  get landmarks(): LedgerRange | undefined {
    return this.chain?.landmarks;
  }

  /** From now on, an endpoint of another chain fails with `network_reset`. Landmarks older than its own are ignored. */
  keepTo(chain: KnownChain): void {
    if (!mayBeReset(chain.passphrase)) return;
    const own = this.landmarks;
    // Two replicas that start together may each have taken the first landmarks.
    const isOther = !own || clashOf(own, chain.landmarks) !== undefined;
    if (!isOther && own.latest.sequence >= chain.landmarks.latest.sequence) return;
    this.chain = chain;
    if (!isOther) return;
    this.standings.clear();
    for (const member of this.members) member.identified = false;
  }

  /** Throws for an endpoint that was found on another chain a moment ago. */
  assertNotStray(member: PoolMember): void {
    const { stray } = this.standingOf(member);
    if (stray && this.clock.now() < stray.recheckAt) throw stray.error;
  }

  /** Throws `network_reset` for an endpoint of another chain. */
  async check(member: PoolMember, signal?: AbortSignal): Promise<void> {
    // Another passphrase than the store's is a mistake in the config, and is told as that.
    if (!this.chain || this.chain.passphrase !== member.passphrase) return;
    const { chain } = this;
    const standing = this.standingOf(member);
    const before = standing.comparisons;
    await standing.inTurn(() => (standing.comparisons === before ? this.compare(member, chain, signal) : undefined));
    if (standing.stray) throw standing.stray.error;
  }

  /** Notes an answer. False if it does not follow from those before, and the endpoint has to be checked again. */
  follows(member: PoolMember, method: Method, range: LedgerRange): boolean {
    const { chain } = this;
    if (!chain || chain.passphrase !== member.passphrase) return true;
    const standing = this.standingOf(member);
    const { range: before, awaited } = standing;
    if (!before || clashOf(before, range)) return false;
    if (awaited && (range.latest.sequence >= awaited.latest.sequence || clashOf(awaited, range))) return false;
    if (method === "getLedgers") return true;
    if (range.oldest.sequence > before.latest.sequence + 1) return false;
    standing.range = range;
    // A range becomes the landmarks only once the next answer has borne it out.
    const isNewer = before.latest.sequence > chain.landmarks.latest.sequence;
    if (isNewer && member.identified) this.chain = { ...chain, landmarks: before };
    return true;
  }

  /** Whether an answer is of another chain than its endpoint showed when it was checked. */
  isStrayAnswer(member: PoolMember, range: LedgerRange): boolean {
    const checked = this.standingOf(member).range;
    return checked !== undefined && clashOf(checked, range) !== undefined;
  }

  private async compare(member: PoolMember, chain: KnownChain, signal?: AbortSignal): Promise<void> {
    const standing = this.standingOf(member);
    // A node that always lags a little would never reach landmarks that move on.
    const landmarks = standing.awaited ?? chain.landmarks;
    for (let tries = 1; ; tries++) {
      const range = await askForRange((probe) => member.call(probe, signal));
      const found = range && (await compareChain(member, range, { ...chain, landmarks }, signal));
      if (found?.kind !== "other") {
        standing.range = range;
        standing.awaited = found?.kind === "behind" ? landmarks : undefined;
        standing.stray = undefined;
        break;
      }
      member.transport.reconnect();
      if (tries < COMPARISONS) continue;
      const times = (standing.stray?.times ?? 0) + 1;
      const recheckAt = this.clock.now() + backoff(RECHECK_MS, times);
      standing.stray = { error: otherChain(member, found.known, found.served), times, recheckAt };
      member.disown(standing.stray.error);
      break;
    }
    standing.comparisons++;
  }

  private standingOf(member: PoolMember): Standing {
    return getOrAdd(this.standings, member, () => ({ inTurn: pLimit(1), comparisons: 0 }));
  }
}
