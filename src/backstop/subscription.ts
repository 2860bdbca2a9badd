import type { RegisteredWorker } from "../workers/definition/registration.js";
import { kindOf } from "../workers/triggers/kinds.js";

export type LatencyTier = "time-insensitive" | "latency-sensitive";

export interface BackstopSubscription {
  readonly subscriptionId: string;
  readonly workerId: string;
  readonly tier: LatencyTier;
  /** How long past a window's deadline the backstop leaves it to the primary. */
  readonly graceLedgers: number;
}

export type RegisterBackstopResult =
  | { readonly ok: true; readonly subscription: BackstopSubscription }
  | { readonly ok: false; readonly errors: readonly string[] };

const MAX_ID_LENGTH = 200;

/**
 * Checks a subscription, and lists everything that is wrong with it.
 *
 * @example
 * const result = registerBackstop({ subscriptionId: "sub-1", workerId: "payroll", tier: "time-insensitive", graceLedgers: 12 });
 * if (!result.ok) console.error(result.errors);
 */
export function registerBackstop(input: BackstopSubscription): RegisterBackstopResult {
  const { subscriptionId, workerId, tier, graceLedgers } = input;
  const errors: string[] = [];
  for (const [name, id] of Object.entries({ subscriptionId, workerId })) {
    if (typeof id !== "string" || id.trim() === "") errors.push(`${name} must not be blank`);
    else if (id.length > MAX_ID_LENGTH || /\p{Cc}/u.test(id))
      errors.push(`${name} must be at most ${MAX_ID_LENGTH} printable characters`);
  }
  if (tier !== "time-insensitive") {
    errors.push(
      "tier must be time-insensitive: a backstop acts only after a miss, too late for latency-sensitive work",
    );
  }
  if (!Number.isSafeInteger(graceLedgers) || graceLedgers < 0)
    errors.push("graceLedgers must be a whole number, 0 or more");
  return errors.length > 0
    ? { ok: false, errors }
    : { ok: true, subscription: { subscriptionId, workerId, tier, graceLedgers } };
}

/** Why a worker cannot be backstopped, if it cannot. */
export function backstopProblem({
  worker,
  revisions,
}: Pick<RegisteredWorker, "worker" | "revisions">): string | undefined {
  if (worker.role !== "verify") return "it has role: run, and a backstop is for another operator's worker";
  if (!kindOf(worker.trigger).verifiable)
    return `its trigger is a ${worker.trigger.kind}, whose misses nobody can verify`;
  const latest = revisions.at(-1);
  return latest?.builderHash && !latest.buildArgs ? "its arguments come from another program's buildArgs" : undefined;
}
