import { InvalidArgumentError } from "commander";
import { durationIn, instantIn, type Since, sinceIn } from "../../../chain/time-text.js";

export { formatInstant, type Since } from "../../../chain/time-text.js";

function refuse(advice: string): never {
  throw new InvalidArgumentError(advice);
}

/** Milliseconds. */
export function parseDuration(text: string): number {
  return durationIn(text) ?? refuse("Give a length of time such as 90d, 12h, 30m or 45s.");
}

/** Unix milliseconds. A time without a zone is UTC. */
export function parseInstant(text: string): number {
  return instantIn(text) ?? refuse("Give a date such as 2026-03-01 or 2026-03-01T12:00:00Z.");
}

export function parseSince(text: string): Since {
  return sinceIn(text) ?? refuse("Give a length of time such as 90d or 12h, or a date such as 2026-03-01.");
}
