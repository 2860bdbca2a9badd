import { formatClock, formatDay, formatInstant } from "../format/time.js";

export function Time({ ms, show = "both" }: { ms: number; show?: "clock" | "day" | "both" }) {
  const text = { clock: formatClock(ms), day: formatDay(ms), both: `${formatDay(ms)}, ${formatClock(ms)}` }[show];
  return <time title={formatInstant(ms)}>{text}</time>;
}
