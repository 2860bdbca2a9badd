import { InputError, SiderealError } from "../../base/errors.js";
import { within } from "../../base/within.js";
import { ResourceStore } from "../../store/app/resource-store.js";
import type { Database } from "../../store/database/database.js";
import type { ApiError } from "./schemas/envelope.js";

export const MAX_BODY_BYTES = 1024 * 1024;
const PROBE_MS = 2_000;

/** An error that knows its HTTP status. */
export class Refusal extends SiderealError {
  constructor(
    readonly status: number,
    code: string,
    message: string,
    hint?: string,
  ) {
    super(code, message, { hint });
  }

  get body(): ApiError {
    return { error: { code: this.code, message: this.message, hint: this.hint } };
  }
}

export function notFound(what: string): Refusal {
  return new Refusal(404, "not_found", `There is no ${what}`);
}

export function invalid(message: string, hint?: string): Refusal {
  return new Refusal(422, "invalid_resource", message, hint);
}

export function isBadReference(error: unknown): error is InputError {
  return error instanceof InputError && error.code === "invalid_reference";
}

/** For `catch`, where something is being deleted. */
export function refuseIfInUse(what: string) {
  return (error: unknown): never => {
    if (!isBadReference(error)) throw error;
    throw new Refusal(409, "in_use", `The ${what} is still used. Without it, ${error.message}`);
  };
}

export const rpcTooSlow = new Refusal(
  503,
  "unavailable",
  "The RPC did not answer in time",
  "Nothing was changed. See the network's endpoints in the overview or `sidereal status`, and try again.",
);

/** The stages' codes that a client can act on. Any other mistake in a body is `invalid_resource`. */
const STATUSES = new Map([
  ["invalid_cursor", 400],
  ["not_found", 404],
  ["unknown_concern", 404],
  ["not_acknowledgeable", 409],
  ["read_only", 409],
  ["not_operator", 409],
  ["breaker_not_open", 409],
  ["worker_ended", 409],
  ["worker_not_ended", 409],
  ["not_retryable", 409],
  ["not_resolvable", 409],
  ["window_claimed", 409],
  ["only_verified", 409],
  ["source_not_paused", 409],
  ["not_replayable", 409],
  ["sink_gone", 409],
  ["history_gap", 409],
  ["list_full", 409],
  ["secret_refused", 422],
  ["no_spec", 422],
  ["wrong_network", 503],
]);

/** Fastify's own messages quote the request. */
const FRAMEWORK_REFUSALS = new Map([
  [413, new Refusal(413, "too_large", `A body may have ${MAX_BODY_BYTES} bytes`)],
  [
    415,
    new Refusal(
      415,
      "unsupported_media_type",
      "Send the body with content-type: application/json",
      "A list's file goes as text/csv or text/plain.",
    ),
  ],
  [403, notFound("such route")],
]);

export const malformedRequest = new Refusal(400, "invalid_request", "The request is malformed");

const STORE_CODES =
  /^(SQLITE_(BUSY|LOCKED|IOERR|FULL|READONLY|CANTOPEN)|ECONN|EPIPE$|ETIMEDOUT$|(08|53|57)\w{3}$|25006$)/;

/** The drivers give many of their failures no code, so the store is asked. */
async function storeIsAway(error: unknown, database: Database): Promise<boolean> {
  if (STORE_CODES.test(String(Object(error).code))) return true;
  const probe = new ResourceStore(database).version().then(
    () => false,
    () => true,
  );
  return (await within(PROBE_MS, probe)) ?? true;
}

/** How to answer for an error. What a driver or a bug says may name a host or a path, so it goes only to the log. */
export async function refusalFor(error: unknown, database: Database): Promise<Refusal> {
  if (error instanceof Refusal) return error;
  if (error instanceof SiderealError) {
    const { code, message, hint, retryable } = error;
    const status = STATUSES.get(code);
    if (status) return new Refusal(status, code, message, hint);
    if (error instanceof InputError) return invalid(message, hint);
    return new Refusal(retryable ? 503 : 502, retryable ? "unavailable" : code, message, hint);
  }
  const status = Number(Object(error).statusCode);
  if (status >= 400 && status < 500) return FRAMEWORK_REFUSALS.get(status) ?? malformedRequest;
  if (await storeIsAway(error, database)) return new Refusal(503, "store_unavailable", "The store cannot be reached");
  return new Refusal(500, "internal", "Something went wrong. The daemon's log has the cause");
}
