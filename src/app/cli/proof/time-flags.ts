import { InvalidArgumentError } from "commander";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function durationIn(text: string): number | undefined {
  // A capital M is left out: it could mean months.
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?(ms|m|[shdwSHDW])$/.exec(text.trim()) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0));
  return ms > 0 && Number.isSafeInteger(ms) ? ms : undefined;
}

function instantIn(text: string): number | undefined {
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text.trim().toUpperCase()) ??
    [];
  const ms = Date.parse(`${day}T${time}${zone}`);
  // Date.parse takes 30 February for a day in March.
  return !Number.isNaN(ms) && new Date(`${day}`).toISOString().startsWith(`${day}`) ? ms : undefined;
}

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

export type Since = { agoMs: number } | { atMs: number };

export function parseSince(text: string): Since {
  const agoMs = durationIn(text);
  if (agoMs !== undefined) return { agoMs };
  return { atMs: instantIn(text) ?? refuse("Give a length of time such as 90d or 12h, or a date such as 2026-03-01.") };
}

export function formatInstant(unixMs: number): string {
  return new Date(unixMs).toISOString().replace(".000Z", "Z");
}
