import type { Clock } from "../../../base/clock.js";
import { InputError, type SiderealError } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import { untilAborted } from "../../../base/until-aborted.js";
import { type Answer, type Method, TIP_PROBE } from "../methods.js";
import { isTimeout, mayBeInFlight, RpcError, type RpcErrorCode } from "../rpc-error.js";
import { TipEvidence } from "../tip/tip-evidence.js";
import type { Endpoint, RpcRequest } from "../transport/transport.js";
import { newAllowances } from "./allowance.js";
import { ChainGuard, rangeIn } from "./chain-guard.js";
import { summarize, unsent } from "./pool-errors.js";
import { type MemberOptions, PoolMember } from "./pool-member.js";

export interface CallOptions<A = unknown> {
  readonly signal?: AbortSignal;
  /** Pass over nodes that have not reached this ledger. If none has, the call throws `rpc_behind`. */
  readonly minLedger?: number;
  /** Runs before an endpoint is used, and throws an RpcError to have it passed over. */
  readonly vet?: (member: PoolMember) => Promise<void>;
  /** Called instead of throwing `rpc_rate_limited`. The call starts over when it resolves, so a paged read keeps its place. */
  readonly waitOut?: (error: SiderealError) => Promise<void>;
  /** Says what is wrong with an answer. The call then throws `rpc_inconsistent`, and the next one goes elsewhere. */
  readonly check?: (answer: A) => string | undefined;
  /** The caller will ask for less after a timeout, so no endpoint is asked for as much a second time. */
  readonly hasCheaperForm?: boolean;
}

/** What a paged read passes on to each of its calls. */
export type ReadOptions = Pick<CallOptions, "signal" | "waitOut" | "vet">;

interface PoolOptions extends MemberOptions {
  readonly networkPassphrase?: string;
  readonly attempts: number;
  readonly onRateLimit?: (error: SiderealError) => void;
}

/** A call throws rather than wait longer than this for an endpoint's Retry-After. */
const MAX_WAIT_MS = 10_000;
const LAG_PAUSE_MS = 100;
/** How many more rounds a paged read gives an endpoint that has shown the ledger before, and now says that it lags. */
const BALANCER_ROUNDS = 7;
const RATE_LIMIT_MS = { pause: 1_000, inAll: 600_000 };
const STANDBY_CHECK_MS = 5_000;
const WRONG_NETWORK_HINT = "Correct the endpoint's URL or the network's passphrase.";
/** Asking the same node again at once would not change these. */
const LASTING: readonly RpcErrorCode[] = [
  "ledger_missing",
  "rpc_refused",
  "rpc_stale",
  "rpc_no_classic_events",
  "rpc_quota_spent",
];

/** Sends each call to the first endpoint that is fit for it, in the order given, and fails over. */
export class Pool {
  readonly members: readonly PoolMember[];
  readonly tips = new TipEvidence(() => this.doubtNetworks());
  readonly chain: ChainGuard;
  readonly allowances = newAllowances();
  private passphrase: string | undefined;
  /** No endpoint answered when their networks were first compared. */
  private startedInOutage = false;
  private identifying: Promise<string> | undefined;
  private readonly checking = new Set<PoolMember>();

  constructor(
    endpoints: readonly Endpoint[],
    private readonly options: PoolOptions,
  ) {
    if (endpoints.length === 0) throw new InputError("invalid_endpoint", "At least one RPC endpoint is needed");
    const twin = endpoints.find(({ name }, index) => endpoints.findIndex((other) => other.name === name) < index);
    if (twin) throw new InputError("invalid_endpoint", `Two RPC endpoints are named "${twin.name}"`);
    this.members = endpoints.map((endpoint) => new PoolMember(endpoint, options, this.tips));
    this.chain = new ChainGuard(this.members, options.clock);
  }

  get clock(): Clock {
    return this.options.clock;
  }

  /** The passphrase on which the config and all endpoints that answer agree. */
  identify(signal?: AbortSignal): Promise<string> {
    return this.throughRateLimits(() => this.identifyOnce(signal), { signal });
  }

  private async identifyOnce(signal?: AbortSignal): Promise<string> {
    signal?.throwIfAborted();
    if (this.passphrase !== undefined) return this.passphrase;
    this.identifying ??= this.compareNetworks().finally(() => {
      this.identifying = undefined;
    });
    return untilAborted(this.identifying, signal);
  }

  call<M extends Method>(request: RpcRequest<M>, options: CallOptions<Answer<M>> = {}): Promise<Answer<M>> {
    const mayRepeat = (error: SiderealError) => request.method !== "sendTransaction" || !mayBeInFlight(error);
    return this.throughRateLimits(() => this.tryAll(request, options), options, mayRepeat);
  }

  private async throughRateLimits<T>(
    work: () => Promise<T>,
    { signal, waitOut }: ReadOptions,
    mayRepeat: (error: SiderealError) => boolean = () => true,
  ): Promise<T> {
    const { clock, onRateLimit } = this.options;
    const giveUpAt = clock.now() + RATE_LIMIT_MS.inAll;
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof RpcError) || error.code !== "rpc_rate_limited" || !mayRepeat(error)) throw error;
        if (waitOut) {
          await waitOut(error);
          continue;
        }
        if (!onRateLimit || clock.now() >= giveUpAt) throw error;
        onRateLimit(error);
        await clock.sleep(Math.max(RATE_LIMIT_MS.pause, error.details.retryAfterMs ?? 0), signal);
      }
    }
  }

  private async tryAll<M extends Method>(request: RpcRequest<M>, options: CallOptions<Answer<M>>): Promise<Answer<M>> {
    const { clock, attempts } = this.options;
    await this.identifyOnce(options.signal);
    const errors = new Map<PoolMember, RpcError>();
    const deservesTry = (member: PoolMember, round: number) => {
      const error = errors.get(member);
      if (error && (LASTING.includes(error.code) || member.wrongNetwork)) return false;
      if (options.hasCheaperForm && isTimeout(error)) return false;
      const metLaggingNode = error?.code === "rpc_behind" && member.highestLedger >= (request.firstLedger ?? Infinity);
      return round < attempts + (metLaggingNode ? BALANCER_ROUNDS : 0);
    };
    for (let round = 0; ; round++) {
      const open = this.ranked(request, options).filter((member) => deservesTry(member, round));
      if (open.length === 0) break;
      if (open.some((member) => errors.get(member)?.code === "rpc_behind")) {
        await clock.sleep(LAG_PAUSE_MS * Math.min(round, attempts), options.signal);
      }
      for (const member of open) {
        if (round >= attempts) member.transport.reconnect();
        try {
          const answer = await this.callMember(member, request, options);
          // The request was sound, so whoever refused it is at fault.
          for (const [other, error] of errors) if (error.code === "rpc_refused") other.fail(error);
          return answer;
        } catch (error) {
          if (!(error instanceof RpcError)) throw error;
          if (error.code === "rpc_inconsistent" || error.code === "rpc_too_large") throw error;
          // After this, another node's refusal would prove nothing.
          if (request.method === "sendTransaction" && mayBeInFlight(error)) throw error;
          errors.set(member, error);
        }
      }
    }
    throw summarize(errors, request, { hasCheaperForm: options.hasCheaperForm, now: clock.now() });
  }

  /** One try on one endpoint. */
  async callMember<M extends Method>(
    member: PoolMember,
    request: RpcRequest<M>,
    { signal, minLedger = 0, vet, check }: CallOptions<Answer<M>> = {},
  ): Promise<Answer<M>> {
    const { method } = request;
    await this.admit(member, method, signal);
    await vet?.(member);
    const others = this.members.filter((other) => other !== member && !other.wrongNetwork && !other.error);
    const tipElsewhere = Math.max(0, ...others.map((other) => other.latestLedger ?? 0));
    const answer = await member.call(request, signal).catch(async (error: unknown) => {
      if (error instanceof RpcError) await this.doubtLeap(member, method, error.details.range?.latest ?? 0, signal);
      throw error;
    });

    await this.doubtChain(member, method, answer, signal);
    const tip = "latestLedger" in answer ? answer.latestLedger : "sequence" in answer ? answer.sequence : 0;
    await this.doubtLeap(member, method, tip, signal);
    if (tip > 0) member.behind = tip < tipElsewhere;
    if (tip > 0 && tip < minLedger && method !== "sendTransaction") {
      throw new RpcError("rpc_behind", member.transport.say(method, `it is at ledger ${tip}, short of ${minLedger}`));
    }
    const problem = check?.(answer);
    if (problem === undefined) return answer;
    throw member.fail(new RpcError("rpc_inconsistent", member.transport.say(method, problem)));
  }

  /** Has each endpoint's passphrase checked again before its next use. */
  private doubtNetworks(): void {
    for (const member of this.members) member.identified = false;
  }

  /** Makes it likelier that a question which is asked again reaches another node behind a balancer. */
  reconnect(): void {
    for (const { transport } of this.members) transport.reconnect();
  }

  /** Asks idle endpoints for their tip without waiting. This is how a stuck node is left and a mended one taken back. */
  checkStandbys(signal?: AbortSignal, everyMs = STANDBY_CHECK_MS): void {
    const now = this.options.clock.now();
    for (const member of this.ranked({ method: "getHealth" }, {}).slice(1)) {
      // One that seems unwell is asked as often as ever, so that it is not reported for longer than it is.
      const pauseMs = member.error || member.lagging ? STANDBY_CHECK_MS : everyMs;
      if (this.checking.has(member) || now < Math.max(member.readyAt, member.askedAt + pauseMs)) continue;
      this.checking.add(member);
      this.callMember(member, { method: "getHealth" }, { signal })
        .catch(() => "The member's status shows it.")
        .finally(() => this.checking.delete(member));
    }
  }

  private ranked({ method, firstLedger }: RpcRequest, { minLedger = 0 }: { minLedger?: number }): PoolMember[] {
    const now = this.options.clock.now();
    const drawbacks = (member: PoolMember) => [
      member.wrongNetwork,
      member.readyAt > now,
      member.error !== undefined,
      firstLedger !== undefined &&
        (member.oldestLedger ?? 0) > firstLedger &&
        !(method === "getLedgers" && member.servesOlder),
      (member.latestLedger ?? 0) < minLedger,
      member.lagging,
      member.avoidedUntil > now,
    ];
    const rank = (member: PoolMember) => drawbacks(member).reduce((sum, has) => sum * 2 + Number(has), 0);
    return this.members.toSorted((a, b) => rank(a) - rank(b) || Math.max(a.readyAt, now) - Math.max(b.readyAt, now));
  }

  /** Throws unless a request may go to this endpoint. None of these failures has sent the request. */
  private async admit(member: PoolMember, method: Method, signal?: AbortSignal): Promise<void> {
    this.assertReady(member, method);
    try {
      this.chain.assertNotStray(member);
      if (!member.identified) await this.checkNetwork(member, signal);
      const { leap } = member;
      if (leap === undefined) return;
      const second = await member.call(TIP_PROBE, signal);
      this.tips.confirmLeap(leap, { sequence: second.latestLedger, closeTime: second.latestLedgerCloseTime });
      member.leap = undefined;
    } catch (error) {
      throw error instanceof RpcError ? unsent([error]) : error;
    }
  }

  private async checkNetwork(member: PoolMember, signal?: AbortSignal): Promise<void> {
    member.passphrase = (await member.call({ method: "getNetwork" }, signal)).passphrase;
    if (member.passphrase === this.passphrase) await this.chain.check(member, signal);
    member.wrongNetwork = member.passphrase !== this.passphrase;
    member.identified = !member.wrongNetwork;
    if (member.identified) return;
    throw member.fail(
      new RpcError("rpc_unavailable", `The endpoint ${describe(member)}`, { hint: WRONG_NETWORK_HINT }),
    );
  }

  /** A network can be reset between two calls that both succeed, as under a host that was suspended. */
  private async doubtChain(member: PoolMember, method: Method, answer: Answer<Method>, signal?: AbortSignal) {
    const range = rangeIn(answer);
    if (!range || this.chain.follows(member, method, range)) return;
    member.identified = false;
    await this.admit(member, method, signal);
    if (!this.chain.isStrayAnswer(member, range)) return;
    const problem = "its answer seems to be of another chain than its others";
    throw member.fail(new RpcError("rpc_unavailable", member.transport.say(method, problem)));
  }

  /** Throws for an answer whose tip is far above the known one, unless the endpoint's next two answers bear it out. */
  private async doubtLeap(member: PoolMember, method: Method, tip: number, signal?: AbortSignal): Promise<void> {
    // Nothing is concluded from the tip in the answer to a transaction, and an error here would hide that it was sent.
    if (!this.tips.isLeap(tip) || method === "sendTransaction") return;
    member.leap = tip;
    member.identified = false;
    await this.admit(member, method, signal);
    if (!this.tips.isLeap(tip)) return member.observe({ latestLedger: tip });
    const problem = `it named ledger ${tip} as its tip, which seems to be of another network`;
    throw member.fail(new RpcError("rpc_unavailable", member.transport.say(method, problem)));
  }

  private assertReady(member: PoolMember, method: Method): void {
    const retryAfterMs = member.readyAt - this.options.clock.now();
    if (retryAfterMs <= MAX_WAIT_MS) return;
    const message = member.transport.say(method, `it asked for a pause of ${Math.ceil(retryAfterMs / 1000)} s more`);
    throw new RpcError("rpc_rate_limited", message, { retryAfterMs, reached: false });
  }

  private async compareNetworks(): Promise<string> {
    const errors = new Map<PoolMember, RpcError>();
    for (const member of this.members) member.passphrase = undefined;
    const answered = () => this.members.filter((member) => member.passphrase !== undefined);
    for (let round = 0; round < this.options.attempts && answered().length === 0; round++) {
      await Promise.all(
        this.members.map(async (member) => {
          try {
            this.assertReady(member, "getNetwork");
            member.passphrase = (await member.call({ method: "getNetwork" })).passphrase;
          } catch (error) {
            if (!(error instanceof RpcError)) throw error;
            errors.set(member, error);
          }
        }),
      );
    }
    const found = answered()[0]?.passphrase;
    this.startedInOutage ||= found === undefined;
    if (found === undefined) throw unsent([...errors.values()]);
    const configured = this.options.networkPassphrase;
    const expected = configured ?? found;
    const right = answered().filter((member) => member.passphrase === expected);
    // At the start, someone is there to mend the config. Later, the endpoints that are right must carry on.
    const carriesOn = this.startedInOutage && configured !== undefined && right.length > 0;
    if (right.length < answered().length && !carriesOn) {
      const lead = configured === undefined ? "The endpoints disagree" : `The network should be "${configured}"`;
      throw new InputError("wrong_network", `${lead}: ${answered().map(describe).join(", ")}`, {
        hint: WRONG_NETWORK_HINT,
      });
    }
    for (const member of right) member.identified = this.chain.landmarks === undefined;
    this.passphrase = expected;
    return expected;
  }
}

function describe(member: PoolMember): string {
  return `"${member.name}" serves "${printable(member.passphrase ?? "").slice(0, 100)}"`;
}
