import { InputError, SiderealError } from "../../../base/errors.js";
import { ResourceStore } from "../../../store/app/resource-store.js";
import type { Database } from "../../../store/database/database.js";

/** Whether an error tells of a node that is away or on another network, whatever it is wrapped in. */
function isNodeTrouble(error: unknown): boolean {
  if (!(error instanceof SiderealError)) return false;
  return error.retryable || error.code === "wrong_network" || isNodeTrouble(error.cause);
}

/** Throws an error on, unless its cause lies in the resource that was being checked. An outage sets nothing aside. */
export async function rethrowOutage(
  error: unknown,
  { database, signal }: { database: Database; signal?: AbortSignal },
): Promise<void> {
  if (signal?.aborted || isNodeTrouble(error)) throw error;
  // The store's drivers give many of their failures no code, so it is asked whether it still answers.
  if (!(error instanceof InputError)) await new ResourceStore(database).version();
}
