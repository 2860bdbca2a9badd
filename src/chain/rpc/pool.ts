import { InputError, type SiderealError } from "../../errors.js";
import { printable } from "../../printable.js";
import type { Answer, Method } from "./methods.js";
import { type MemberOptions, PoolMember } from "./pool-member.js";
import { hasCode, mayBeInFlight, RpcError, type RpcErrorCode } from "./rpc-error.js";
import type { Endpoint, RpcRequest } from "./transport.js";
import { untilAborted } from "./until-aborted.js";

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
}

export interface PoolOptions extends MemberOptions {
  readonly networkPassphrase?: string;
  readonly attempts: number;
}

/** A call throws rather than wait longer than this for an endpoint's Retry-After. */
const MAX_WAIT_MS = 10_000;
const CATCH_UP_MS = 100;
const STANDBY_CHECK_MS = 5_000;
/** How long a failing endpoint that may still hold a ledger keeps that ledger from being called missing. */
const PATIENCE_MS: Partial<Record<RpcErrorCode, number>> = { rpc_unavailable: 60_000, rpc_rate_limited: 600_000 };
/** Asking the same node again at once would not change these. */
const SETTLED: readonly RpcErrorCode[] = ["ledger_missing", "rpc_stale", "rpc_no_classic_events"];

/** Sends each call to the first endpoint that is fit for it, in the order given, and fails over. */
export class Pool {
  readonly members: readonly PoolMember[];
  private passphrase: string | undefined;
  private identifying: Promise<string> | undefined;
  private readonly checking = new Set<PoolMember>();

  constructor(
    endpoints: readonly Endpoint[],
    private readonly options: PoolOptions,
  ) {
    if (endpoints.length === 0) throw new InputError("invalid_endpoint", "At least one RPC endpoint is needed");
    const twin = endpoints.find(({ name }, index) => endpoints.findIndex((other) => other.name === name) < index);
    if (twin) throw new InputError("invalid_endpoint", `Two RPC endpoints are named "${twin.name}"`);
    this.members = endpoints.map((endpoint) => new PoolMember(endpoint, options));
  }

  /** The passphrase on which the config and all endpoints that answer agree. */
  async identify(signal?: AbortSignal): Promise<string> {
    signal?.throwIfAborted();
    if (this.passphrase !== undefined) return this.passphrase;
    this.identifying ??= this.compareNetworks().finally(() => {
      this.identifying = undefined;
    });
    return untilAborted(this.identifying, signal);
  }

  async call<M extends Method>(request: RpcRequest<M>, options: CallOptions<Answer<M>> = {}): Promise<Answer<M>> {
    for (;;) {
      try {
        return await this.tryAll(request, options);
      } catch (error) {
        if (!options.waitOut || !hasCode(error, "rpc_rate_limited")) throw error;
        await options.waitOut(error);
      }
    }
  }

  private async tryAll<M extends Method>(request: RpcRequest<M>, options: CallOptions<Answer<M>>): Promise<Answer<M>> {
    const { clock, attempts } = this.options;
    await this.identify(options.signal);
    const errors = new Map<PoolMember, RpcError>();
    for (let round = 0; round < attempts; round++) {
      const open = this.ranked(request, options).filter((member) => {
        const error = errors.get(member);
        return !error || !SETTLED.includes(error.code);
      });
      if (open.length === 0) break;
      if (open.some((member) => errors.get(member)?.code === "rpc_behind")) {
        await clock.sleep(CATCH_UP_MS * round, options.signal);
      }
      for (const member of open) {
        try {
          return await this.callMember(member, request, options);
        } catch (error) {
          if (!(error instanceof RpcError)) throw error;
          if (error.code === "rpc_inconsistent" || (!error.retryable && error.code !== "ledger_missing")) throw error;
          // After this, another node's refusal would prove nothing.
          if (request.method === "sendTransaction" && mayBeInFlight(error)) throw error;
          errors.set(member, error);
        }
      }
    }
    throw this.summarize(errors, request.firstLedger);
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
    const answer = await member.call(request, signal);

    const tip = "latestLedger" in answer ? answer.latestLedger : "sequence" in answer ? answer.sequence : 0;
    if (tip > 0) member.behind = tip < tipElsewhere;
    if (tip > 0 && tip < minLedger && method !== "sendTransaction") {
      throw new RpcError("rpc_behind", member.transport.say(method, `it is at ledger ${tip}, short of ${minLedger}`));
    }
    const problem = check?.(answer);
    if (problem === undefined) return answer;
    const error = new RpcError("rpc_inconsistent", member.transport.say(method, problem));
    member.fail(error);
    throw error;
  }

  /** Asks idle endpoints for their tip without waiting. This is how a stuck node is left and a mended one taken back. */
  checkStandbys(signal?: AbortSignal): void {
    const now = this.options.clock.now();
    for (const member of this.ranked({ method: "getHealth" }, {}).slice(1)) {
      if (this.checking.has(member) || now < Math.max(member.readyAt, member.askedAt + STANDBY_CHECK_MS)) continue;
      this.checking.add(member);
      this.callMember(member, { method: "getHealth" }, { signal })
        .catch(() => "The member's status shows it.")
        .finally(() => this.checking.delete(member));
    }
  }

  private ranked({ firstLedger }: RpcRequest, { minLedger = 0 }: { minLedger?: number }): PoolMember[] {
    const now = this.options.clock.now();
    const drawbacks = (member: PoolMember) => [
      member.readyAt > now,
      member.error !== undefined,
      firstLedger !== undefined && (member.oldestLedger ?? 0) > firstLedger,
      (member.latestLedger ?? 0) < minLedger,
      member.lagging,
      member.benchedUntil > now,
    ];
    const rank = (member: PoolMember) => drawbacks(member).reduce((sum, has) => sum * 2 + Number(has), 0);
    return this.members
      .filter((member) => !member.wrongNetwork)
      .sort((a, b) => rank(a) - rank(b) || Math.max(a.readyAt, now) - Math.max(b.readyAt, now));
  }

  /** Throws unless a request may go to this endpoint. None of these failures has sent the request. */
  private async admit(member: PoolMember, method: Method, signal?: AbortSignal): Promise<void> {
    this.assertReady(member, method);
    if (member.passphrase === undefined) {
      const network = await member.call({ method: "getNetwork" }, signal).catch((error: unknown) => {
        throw error instanceof RpcError ? unsent([error]) : error;
      });
      member.passphrase = network.passphrase;
    }
    if (member.passphrase === this.passphrase) return;
    member.wrongNetwork = true;
    member.error = new RpcError("rpc_unavailable", `The endpoint ${describe(member)}`, { reached: false });
    throw member.error;
  }

  private assertReady(member: PoolMember, method: Method): void {
    const retryAfterMs = member.readyAt - this.options.clock.now();
    if (retryAfterMs <= MAX_WAIT_MS) return;
    const message = member.transport.say(method, `it asked for a pause of ${Math.ceil(retryAfterMs / 1000)} s more`);
    throw new RpcError("rpc_rate_limited", message, { retryAfterMs, reached: false });
  }

  private async compareNetworks(): Promise<string> {
    const errors = new Map<PoolMember, RpcError>();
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
    if (found === undefined) throw unsent([...errors.values()]);
    const configured = this.options.networkPassphrase;
    const expected = configured ?? found;
    if (answered().some((member) => member.passphrase !== expected)) {
      const lead = configured === undefined ? "The endpoints disagree" : `The network should be "${configured}"`;
      throw new InputError("wrong_network", `${lead}: ${answered().map(describe).join(", ")}`, {
        hint: "Correct the endpoint's URL or the network's passphrase.",
      });
    }
    this.passphrase = expected;
    return expected;
  }

  private summarize(errors: ReadonlyMap<PoolMember, RpcError>, firstLedger: number | undefined): RpcError {
    const now = this.options.clock.now();
    const missing = [...errors.values()].filter((error) => hasCode(error, "ledger_missing"));
    const mayHoldIt = ([member, { code }]: [PoolMember, RpcError]) =>
      !member.wrongNetwork &&
      (member.oldestLedger ?? 0) <= (firstLedger ?? 0) &&
      now - member.failingSince < (PATIENCE_MS[code] ?? 0);
    if (missing.length === 0 || [...errors].some(mayHoldIt)) return unsent([...errors.values()]);
    const ranges = missing.flatMap(({ details }) => details.range ?? []).sort((a, b) => a.oldest - b.oldest);
    return new RpcError("ledger_missing", missing.map(({ message }) => message).join("; "), { range: ranges[0] });
  }
}

function describe(member: PoolMember): string {
  return `"${member.name}" serves "${printable(member.passphrase ?? "").slice(0, 100)}"`;
}

/** One retryable error for what every endpoint said. */
function unsent(errors: readonly RpcError[]): RpcError {
  // An endpoint that only asks for patience will answer in the end, whatever is wrong with the others.
  const shared =
    errors.find(({ code }) => code === "rpc_rate_limited") ??
    errors.find(({ code }) => errors.every((other) => other.code === code));
  const retryAfterMs = Math.min(...errors.map(({ details }) => details.retryAfterMs ?? 0));
  return new RpcError(
    shared?.retryable ? shared.code : "rpc_unavailable",
    errors.map(({ message }) => message).join("; "),
    {
      hint: errors.find(({ hint }) => hint)?.hint,
      retryAfterMs,
      reached: false,
    },
  );
}
