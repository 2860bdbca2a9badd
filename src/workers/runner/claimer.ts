import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Submitter } from "../../submit/submitter.js";
import { hasCooldown } from "../definition/revision.js";
import type { Worker } from "../definition/worker-schema.js";
import type { LiveClaim } from "../firing/claims.js";
import { Firing } from "../firing/firing.js";
import type { Refusals } from "../firing/refusals.js";
import type { RunnerContext } from "../runner-context.js";
import { queueOf } from "../windows/window.js";
import type { Offer } from "./offers.js";
import type { Turn } from "./policy.js";
import type { ScheduledWorker } from "./scheduled-worker.js";

/** How long a channel that the key cannot sign for is left out: about an hour. */
const UNUSABLE_LEDGERS = 720;

/** Hands out source accounts to the windows that want them, and takes over the claims that others have left. */
export class Claimer {
  private readonly firing: Firing;
  /** Queues for which this process is taking a turn. */
  private readonly taking = new Set<string>();
  /** Claims that this process is firing or looking into. */
  private readonly handling = new Set<number>();
  /** Workers that fire one window at a time, and for which this process holds that claim. */
  private readonly occupied = new Set<string>();
  /** Unusable channels, each with the ledger in which to try it again. */
  private readonly unusableUntil = new Map<string, number>();
  private lookedAt = new Map<number, number>();
  private claimed = new Set<string>();
  /** Workers that have a claim, or have tried for one, since the last survey. */
  private engaged = new Set<string>();
  private accountsTaken = false;

  constructor(
    private readonly context: RunnerContext,
    private readonly submitter: Submitter,
    refusals: Refusals,
    /** Called when a claim has ended, which frees a queue and an account. */
    private readonly onFreed: () => void,
  ) {
    this.firing = new Firing(context, submitter, refusals, (channel) => {
      context.logger.warn({ channel }, "A channel cannot be used, and is left out for now");
      this.unusableUntil.set(channel, context.latest().sequence + UNUSABLE_LEDGERS);
    });
  }

  /** Whether it has found every account in use since its last survey. */
  get isOutOfAccounts(): boolean {
    return this.accountsTaken;
  }

  get inFlight(): number {
    return this.handling.size;
  }

  /** Whether any process had a claim at the last survey. */
  get hasLiveClaims(): boolean {
    return this.engaged.size > 0;
  }

  /** Reads the network's claims, and starts looking into those whose holders may be gone. */
  async survey(tip: number, signal?: AbortSignal): Promise<Promise<void>[]> {
    const live = await this.context.claims.live(this.context.network);
    this.claimed = new Set(live.map(({ window }) => `${window.workerId}:${queueOf(window)}`));
    this.engaged = new Set(live.map(({ window }) => window.workerId));
    this.accountsTaken = false;
    const abandoned = live.filter((claim) => !this.handling.has(claim.id) && mayBeAbandoned(claim, tip));
    const fresh = abandoned.filter((claim) => this.lookedAt.get(claim.id) !== tip);
    this.lookedAt = new Map(abandoned.map((claim) => [claim.id, tip]));
    return fresh.map(async (claim) => {
      if (await this.handle(claim.id, () => this.firing.recover(claim, signal))) this.onFreed();
    });
  }

  /**
   * Resolves when the turn is over, which for a claim that was won is when its transaction has landed or failed.
   * `onDecided` hears sooner whether it was won. Wait for that before the next offer, so that accounts go in order.
   */
  async offer(
    { worker, policy }: Pick<ScheduledWorker, "worker" | "policy">,
    offer: Offer,
    tip: LedgerStamp,
    onDecided: (won: boolean) => void,
    signal?: AbortSignal,
  ) {
    const queue = `${worker.id}:${queueOf(offer.window)}`;
    if (this.taking.has(queue)) return onDecided(false);
    this.taking.add(queue);
    let [won, fired] = [false, false];
    const claim: Turn["claim"] = async (subscriptionId) => {
      const result = await this.claim(worker, offer, queue, tip.sequence, subscriptionId, signal);
      won = result.kind === "won";
      onDecided(won);
      if (result.kind !== "won") return result.kind;
      const { newest, shortfalls } = offer;
      // An after-last schedule counts from anyone's call, so no ledger of its wait can be left unread.
      const mayRest = !hasCooldown(worker);
      const start = { tip, newest, mayRest, shortfalls, minLedger: Math.max(tip.sequence, result.minLedger) };
      const fire = () => {
        fired = true;
        return this.handle(result.claim.id, () => this.firing.fire(worker, result.claim, start, signal));
      };
      return { fire };
    };
    try {
      await policy.take({ worker, offer, tip: tip.sequence, claim });
    } finally {
      onDecided(false);
      this.taking.delete(queue);
      if (won) this.occupied.delete(worker.id);
    }
    if (fired) this.onFreed();
  }

  private async claim(
    worker: Worker,
    { window, newest, reviewedUnder, serial }: Offer,
    queue: string,
    tip: number,
    subscriptionId?: string,
    signal?: AbortSignal,
  ) {
    const { claims, network, channels = [], leaseMs } = this.context;
    const { operator } = this.submitter;
    // A serial worker gets one try between surveys. After its oldest window lost, a later one could win and go first.
    if (this.claimed.has(queue) || (serial && this.engaged.has(worker.id))) return { kind: "lost" } as const;
    if (this.accountsTaken || this.occupied.has(worker.id) || signal?.aborted) return { kind: "no-account" } as const;
    const current = typeof channels === "function" ? channels() : channels;
    const usable = current.filter((channel) => (this.unusableUntil.get(channel) ?? 0) <= tip);
    const sourceAccounts = usable.length > 0 ? usable : [operator];
    const request = { network, window, newest, operator, subscriptionId, sourceAccounts, tip, serial, leaseMs };
    const answer = await claims.claim({ ...request, reviewedUnder });
    if (answer.kind === "no-account") this.accountsTaken = true;
    else this.engaged.add(worker.id);
    if (answer.kind === "won" && serial) this.occupied.add(worker.id);
    return answer;
  }

  private async handle<T>(claimId: number, work: () => Promise<T>): Promise<T> {
    this.handling.add(claimId);
    try {
      return await work();
    } finally {
      this.handling.delete(claimId);
    }
  }
}

/** A call's fate can be looked up while its holder lives: whoever learns it first ends the claim. */
function mayBeAbandoned({ leaseEnded, attempts }: LiveClaim, tip: number): boolean {
  const last = attempts.at(-1);
  return leaseEnded || (last?.purpose === "call" && tip > last.signedAtLedger + 1);
}
