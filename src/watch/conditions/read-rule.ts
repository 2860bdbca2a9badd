import type { LedgerStamp } from "../../chain/ledger/views.js";
import { toJson } from "../../chain/xdr/json.js";
import type { Value } from "../../chain/xdr/value.js";
import { clip } from "../../notify/format/clip.js";
import type { Notice } from "../../notify/notice.js";
import type { ConditionState } from "./condition-state.js";

/** A node's trouble is told of once it has lasted this long. Any other failure is told of at once. */
const PATIENCE_LEDGERS = 12;
/** A contract chooses what it returns. A larger result is left out of an alarm. */
const MAX_RESULT = 4_000;

export type Reading =
  { readonly result: Value; readonly holds: boolean } | { readonly failure: string; readonly isPassing: boolean };

export function describeReading(when: string, { result, holds }: { result: Value; holds: boolean }): string {
  const shown = typeof result === "object" ? toJson(result) : String(result);
  return `${clip(when, 200)} is ${holds}: the result is ${clip(shown, 200)}`;
}

/** A read that fails neither raises an alarm nor ends one. Gives the notice that it calls for, if any. */
export function judgeReading(
  state: ConditionState,
  when: string,
  reading: Reading,
  at: LedgerStamp,
): Notice | undefined {
  const { monitor } = state;
  const { failure, generation, changedIn = 0 } = state.head;
  // After a restart or a takeover, the tip may be that of a node which is behind what has been judged.
  if (at.sequence <= changedIn) return undefined;
  const since = failure?.since ?? at.sequence;
  const about = { id: `${monitor}:${generation}:${since}`, data: { monitor, since } };
  if ("failure" in reading) {
    const reason = clip(reading.failure, 500);
    const isTold = failure?.isTold || !reading.isPassing || at.sequence - since >= PATIENCE_LEDGERS;
    if (reason !== failure?.reason || isTold !== failure.isTold) state.amend({ failure: { since, reason, isTold } });
    if (!isTold || failure?.isTold) return undefined;
    return {
      ...about,
      type: "monitor.read_failed",
      message: `${monitor} cannot tell whether its condition holds: ${reason}`,
    };
  }

  const tally = state.get() ?? { times: [] };
  const result = toJson(reading.result).length > MAX_RESULT ? undefined : reading.result;
  const word = { at, result, message: describeReading(when, reading) };
  if (!reading.holds) state.resolve(tally, word);
  else if (!tally.alarm) state.raise(tally, word);
  const recovered = endOfFailure(state, "can read its value again");
  if (failure || reading.holds !== Boolean(tally.alarm)) state.amend({ failure: undefined, changedIn: at.sequence });
  return recovered;
}

/** Undefined if nobody has been told of a failure. */
export function endOfFailure({ monitor, head }: ConditionState, how: string): Notice | undefined {
  if (!head.failure?.isTold) return undefined;
  const { since } = head.failure;
  const id = `${monitor}:${head.generation}:${since}`;
  return { id, type: "monitor.read_recovered", message: `${monitor} ${how}`, data: { monitor, since } };
}
