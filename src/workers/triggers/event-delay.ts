import { InputError, messageOf } from "../../base/errors.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { ANY, type Shape } from "../../decode/specs/spec.js";

/** Ten years. A time in milliseconds, or the greatest integer for "never", is far beyond it. */
export const LONGEST_DELAY_MS = 3_653 * 86_400_000;

interface Delay {
  readonly dueAt?: string;
  readonly delayMs?: number;
}

/** Gives the function that says when an event's window comes due, in Unix milliseconds. */
export function compileDelay({ dueAt, delayMs }: Delay): (event: Occurrence) => number | undefined {
  if (dueAt === undefined) return ({ block }) => (delayMs === undefined ? undefined : block.timestamp * 1000 + delayMs);
  const evaluate = compileExpression(dueAt, { event: ANY });
  return (event) => {
    const value = evaluate({ event });
    const seconds = typeof value === "bigint" || typeof value === "number" ? Math.ceil(Number(value)) : Number.NaN;
    if (Number.isNaN(seconds)) throw new Error("It is not a number of Unix seconds");
    const eventMs = event.block.timestamp * 1000;
    if (seconds * 1000 > eventMs + LONGEST_DELAY_MS) {
      const mayBeMs = seconds <= eventMs + LONGEST_DELAY_MS;
      const hint = mayBeMs ? ". If that is milliseconds, divide it by 1000" : "";
      throw new Error(
        `It gives ${value as bigint | number}, which as Unix seconds is more than ten years after the event${hint}`,
      );
    }
    return Math.max(eventMs, seconds * 1000);
  };
}

/** Throws unless `dueAt` can give a time for an event of this shape. */
export function checkDueAt(dueAt: string, event: Shape): void {
  const [mistake] = compileExpression(dueAt, { event }).mistakes;
  if (mistake) throw new InputError("cannot_match", mistake);
  const isComparableWith = (other: string) => {
    try {
      return compileExpression(`(${dueAt}\n) > ${other}`, { event }).mistakes.length === 0;
    } catch {
      return false;
    }
  };
  if (!isComparableWith("0") && !isComparableWith("timestamp(0)")) {
    throw new InputError("invalid_expression", "It must give a number of Unix seconds");
  }
}

/** Runs `work`, and names the trigger's key in any complaint about it. */
export function about<Result>(key: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    const hint = cause instanceof InputError ? cause.hint : undefined;
    const code = cause instanceof InputError ? cause.code : "invalid_expression";
    throw new InputError(code, `${key}: ${messageOf(cause)}`, { cause, hint });
  }
}
