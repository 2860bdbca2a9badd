const UNITS = [
  ["d", 86_400],
  ["h", 3_600],
  ["min", 60],
  ["s", 1],
] as const;

/** In its two largest units: "2 min 5 s". */
export function formatDuration(ms: number): string {
  if (ms > 0 && ms < 1000) return `${Math.ceil(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  const parts = UNITS.slice(largest, largest + 2).map(([unit, size], index) => {
    const count = Math.floor((index === 0 ? seconds : seconds % (UNITS[largest]?.[1] ?? 1)) / size);
    return count > 0 ? `${count} ${unit}` : "";
  });
  return parts.join(" ").trim() || "0 s";
}

/** Every time on the dashboard is UTC, as the ledger's is. */
export function formatInstant(unixMs: number): string {
  const date = new Date(unixMs);
  return Number.isNaN(date.getTime()) ? "never" : `${date.toISOString().slice(0, -5).replace("T", " ")} UTC`;
}

export function formatClock(unixMs: number): string {
  return formatInstant(unixMs).slice(-12, -4);
}

export function formatDay(unixMs: number): string {
  return new Date(unixMs).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
}

const J2000_MS = Date.UTC(2000, 0, 1, 12);

/** How far the sky has turned over Greenwich, in degrees: mean sidereal time. */
export function siderealAngle(unixMs: number): number {
  return (280.46061837 + (360.98564736629 * (unixMs - J2000_MS)) / 86_400_000) % 360;
}
