import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import { type Fault, faultOf } from "./faults.js";

/**
 * Finds the monitors that make a joint attempt fail, by halving. Each one's fault has its own error.
 *
 * @param onFailure Is shown each failure, and ends the search by throwing.
 */
export async function failingMonitors(
  monitors: readonly Monitor[],
  attempt: (some: readonly Monitor[]) => Promise<unknown>,
  onFailure?: (error: unknown) => Promise<void>,
): Promise<Fault[]> {
  const [first] = monitors;
  if (first === undefined) return [];
  try {
    await attempt(monitors);
    return [];
  } catch (error) {
    await onFailure?.(error);
    if (monitors.length === 1) return [faultOf({ kind: "monitors", id: first.id }, error)];
  }
  const half = Math.ceil(monitors.length / 2);
  const early = await failingMonitors(monitors.slice(0, half), attempt, onFailure);
  return [...early, ...(await failingMonitors(monitors.slice(half), attempt, onFailure))];
}
