import { backoff } from "../../../base/backoff.js";
import { InputError } from "../../../base/errors.js";
import { type Answer, type Method, TIP_PROBE } from "../methods.js";
import { RpcError, type RpcErrorCode } from "../rpc-error.js";
import { isFarBelow, type TipEvidence } from "../tip/tip-evidence.js";
import { type Endpoint, type RpcRequest, Transport, type TransportOptions } from "../transport/transport.js";

export interface EndpointStatus {
  readonly name: string;
  readonly state: "unknown" | "healthy" | "behind" | "rate-limited" | "failing" | "wrong-network";
  readonly latestLedger?: number;
  readonly oldestLedger?: number;
  /** False once the node is known to leave out the events of classic operations. */
  readonly classicEvents?: boolean;
  readonly error?: string;
}

/** One exchange with one endpoint, for metrics. */
export interface RpcCall {
  readonly endpoint: string;
  readonly method: Method;
  readonly durationMs: number;
  readonly error?: RpcErrorCode;
}

export interface MemberOptions extends TransportOptions {
  readonly onCall?: (call: RpcCall) => void;
}

const BACKOFF_MS = { first: 50, most: 5_000 };
const AVOID_MS = { first: 5_000, most: 120_000 };
/** After this long without a failure, earlier ones no longer count against an endpoint. */
const FORGET_MS = 600_000;

/** How long an endpoint that declined getLedgers is taken at its word. Its plan may be raised. */
const DECLINED_MS = 600_000;

const LIMITED: readonly RpcErrorCode[] = ["rpc_rate_limited", "rpc_quota_spent"];

/** Many providers offer everything but getLedgers, and are none the worse for other calls. */
function isTrouble(method: Method, { code, details }: RpcError): boolean {
  if (method === "getLedgers" && details.declined) return false;
  return code === "rpc_unavailable" || LIMITED.includes(code);
}

/** Some requests are the same every time. A node that refuses one is at fault, so the next one is asked. */
function blameNode(request: RpcRequest, error: RpcError): RpcError {
  const cannotBeWrong = request === TIP_PROBE || request.method === "getHealth" || request.method === "getNetwork";
  if (error.retryable || !cannotBeWrong) return error;
  return new RpcError("rpc_unavailable", error.message, error.details);
}

/** An endpoint, and what the pool has learnt about it. */
export class PoolMember {
  readonly name: string;
  readonly transport: Transport;
  passphrase: string | undefined;
  /** False until its passphrase has been checked, and again once another node may have taken its place. */
  identified = false;
  wrongNetwork = false;
  /** A tip far above the known one, which it has named once. */
  leap: number | undefined;
  latestLedger: number | undefined;
  oldestLedger: number | undefined;
  /** The highest tip that it has shown. Behind a balancer, `latestLedger` is only that of the node that answered last. */
  highestLedger = 0;
  /** It has shown itself to be an archive node, which serves ledgers below its `oldestLedger`. */
  servesOlder = false;
  /** Its last answer showed a lower tip than another endpoint had shown before. */
  behind = false;
  classicEvents: { readonly emitted: boolean; readonly at: number } | undefined;
  /** When it last declined getLedgers, unless it has served it since. */
  private declinedLedgersAt = Number.NEGATIVE_INFINITY;
  /** The last failure, until a call succeeds. */
  error: RpcError | undefined;
  failingSince = 0;
  /** No request goes out before this. */
  readyAt = 0;
  /** Until then others are preferred, since a node can pass a health check and still fail real calls. */
  avoidedUntil = 0;
  askedAt = Number.NEGATIVE_INFINITY;

  private stale = false;
  private failuresInARow = 0;
  private failures = 0;
  private failedAt = 0;
  private nextTurn = 0;
  private readonly spacingMs: number;

  constructor(
    endpoint: Endpoint,
    private readonly options: MemberOptions,
    private readonly tips: TipEvidence,
  ) {
    for (const key of ["requestsPerSecond", "timeoutMs"] as const) {
      const value = endpoint[key];
      if (value === undefined || (value > 0 && value < 2 ** 31)) continue;
      throw new InputError("invalid_endpoint", `${key} of endpoint "${endpoint.name}" must be above 0 and below 2^31`);
    }
    this.name = endpoint.name;
    this.transport = new Transport(endpoint, options);
    this.spacingMs = 1000 / (endpoint.requestsPerSecond ?? Number.POSITIVE_INFINITY);
  }

  get lagging(): boolean {
    return this.behind || this.stale;
  }

  get declinesLedgers(): boolean {
    return this.options.clock.now() - this.declinedLedgersAt < DECLINED_MS;
  }

  async call<M extends Method>(request: RpcRequest<M>, signal?: AbortSignal): Promise<Answer<M>> {
    const { clock, onCall } = this.options;
    await this.takeTurn(signal);
    const { method } = request;
    const failuresBefore = this.failures;
    const startedAt = clock.now();
    this.askedAt = startedAt;
    let answer: Answer<M>;
    try {
      answer = await this.transport.send(request, signal);
    } catch (thrown) {
      if (!(thrown instanceof RpcError)) throw thrown;
      const error = blameNode(request, thrown);
      onCall?.({ endpoint: this.name, method, durationMs: clock.now() - startedAt, error: error.code });
      const { range, retryAfterMs = 0 } = error.details;
      // The range of getLedgers takes in an archive node's datastore, which no other method reads.
      const oldestLedger = method === "getLedgers" ? undefined : range?.oldest;
      if (range) this.observe({ oldestLedger, latestLedger: range.latest });
      this.servesOlder ||= error.details.inDatastore === true;
      if (method === "getLedgers" && error.details.declined) this.declinedLedgersAt = clock.now();
      if (error.code === "rpc_stale") this.stale = true;
      // Calls that were under way together fail together, and count once.
      if (isTrouble(method, error) && this.failures === failuresBefore) this.fail(error);
      this.readyAt = Math.max(this.readyAt, clock.now() + retryAfterMs);
      throw error;
    }
    onCall?.({ endpoint: this.name, method, durationMs: clock.now() - startedAt });
    // A node that fails other calls, or serves another network, answers getNetwork all the same.
    if (method !== "getNetwork" || this.identified || this.passphrase === undefined) {
      this.error = undefined;
      this.failuresInARow = 0;
    }
    if (method === "getLedgers") this.declinedLedgersAt = Number.NEGATIVE_INFINITY;
    if (method === "getHealth") this.stale = false;
    if ("passphrase" in answer && answer.passphrase !== this.passphrase) this.identified = false;
    if ("latestLedger" in answer) this.observe(answer);
    if ("ledgers" in answer) this.servesOlder ||= answer.ledgers.some(({ sequence }) => sequence < answer.oldestLedger);
    return answer;
  }

  /** Returns the error, for the caller to throw. */
  fail(error: RpcError): RpcError {
    const now = this.options.clock.now();
    if (!this.error) this.failingSince = now;
    if (error.code === "rpc_unavailable") this.identified = false;
    if (now - this.failedAt > FORGET_MS) this.failures = 0;
    this.error = error;
    this.failedAt = now;
    this.readyAt = Math.max(this.readyAt, now + backoff(BACKOFF_MS, ++this.failuresInARow));
    this.avoidedUntil = now + backoff(AVOID_MS, ++this.failures);
    return error;
  }

  /** Takes it out of use for serving another chain, whose ledger numbers say nothing of ours. */
  disown(error: RpcError): void {
    this.fail(error);
    this.wrongNetwork = true;
    this.identified = false;
    this.leap = undefined;
    this.latestLedger = undefined;
    this.oldestLedger = undefined;
    this.highestLedger = 0;
  }

  status(): EndpointStatus {
    const { name, latestLedger, oldestLedger } = this;
    const classicEvents = this.classicEvents?.emitted;
    return { name, state: this.state(), latestLedger, oldestLedger, classicEvents, error: this.error?.message };
  }

  private state(): EndpointStatus["state"] {
    if (this.wrongNetwork) return "wrong-network";
    if (this.error) return LIMITED.includes(this.error.code) ? "rate-limited" : "failing";
    if (this.lagging) return "behind";
    return this.passphrase === undefined ? "unknown" : "healthy";
  }

  observe(range: { latestLedger: number; oldestLedger?: number }): void {
    if (this.tips.isLeap(range.latestLedger)) return;
    if (range.latestLedger > 0 && isFarBelow(range.latestLedger, this.latestLedger ?? 0)) this.identified = false;
    // A simulation that is refused early reports ledger 0.
    this.latestLedger = range.latestLedger || this.latestLedger;
    this.highestLedger = Math.max(this.highestLedger, range.latestLedger);
    this.oldestLedger = range.oldestLedger ?? this.oldestLedger;
  }

  private async takeTurn(signal?: AbortSignal): Promise<void> {
    const { clock } = this.options;
    const now = clock.now();
    const turn = Math.max(now, this.nextTurn, this.readyAt);
    if (this.spacingMs > 0) this.nextTurn = turn + this.spacingMs;
    if (turn > now) await clock.sleep(turn - now, signal);
  }
}
