// Dates and lengths of time as people write them, for choosing ledgers by their close times.

const DAY_MS = 86_400_000;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };

/** Milliseconds, of text such as `90d`. */
export function durationIn(text: string): number | undefined {
  // A capital M is left out: it could mean months.
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?(ms|m|[shdwSHDW])$/.exec(text.trim()) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0));
  return ms > 0 && Number.isSafeInteger(ms) ? ms : undefined;
}

/** Unix milliseconds. A time without a zone is UTC, and a date without a time is the start of that day. */
export function instantIn(text: string): number | undefined {
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text.trim().toUpperCase()) ??
    [];
  const ms = Date.parse(`${day}T${time}${zone}`);
  // Date.parse takes 30 February for a day in March.
  return !Number.isNaN(ms) && new Date(`${day}`).toISOString().startsWith(`${day}`) ? ms : undefined;
}

export type Since = { agoMs: number } | { atMs: number };

/** The start of a range: an instant, or a length of time before the range's end. */
export function sinceIn(text: string): Since | undefined {
  const agoMs = durationIn(text);
  if (agoMs !== undefined) return { agoMs };
  const atMs = instantIn(text);
  return atMs === undefined ? undefined : { atMs };
}

/** The first instant after a range. A date without a time takes in that whole day. */
export function untilIn(text: string): number | undefined {
  const ms = instantIn(text);
  return ms === undefined || text.includes(":") ? ms : ms + DAY_MS;
}

export function formatInstant(unixMs: number): string {
  return new Date(unixMs).toISOString().replace(".000Z", "Z");
}
