import type { WriteStream } from "node:tty";
import { type Clock, systemClock } from "../../../base/clock.js";

const REDRAW_MS = 100;
const BAR_WIDTH = 24;

export type Progress = ReturnType<typeof openProgress>;

function duration(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** A bar with the time left, on stderr. It draws nothing unless that is a terminal, nor for work that ends at once. */
export function openProgress(options: {
  total: number;
  stream?: Pick<WriteStream, "isTTY" | "columns"> & { write(text: string): unknown };
  clock?: Pick<Clock, "now">;
}) {
  const { total, stream = process.stderr, clock = systemClock } = options;
  const started = clock.now();
  let drawnAt = started;
  let shown = false;

  return {
    /** `done` counts from 0 to the total. The note follows the figures, as in "1,204 matches". */
    update(done: number, note?: string) {
      if (!stream.isTTY || done <= 0) return;
      const now = clock.now();
      if (now - (shown ? drawnAt : started) < REDRAW_MS) return;
      const share = Math.min(1, done / total);
      const elapsed = now - started;
      const line = [
        "█".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░"),
        `${Math.floor(share * 100)}%`,
        `${duration(elapsed / share - elapsed)} left`,
        `${done.toLocaleString("en-US")}/${total.toLocaleString("en-US")} ledgers`,
        ...(note ? [note] : []),
      ].join("  ");
      // A line that wraps cannot be drawn over.
      stream.write(`\r${line.slice(0, (stream.columns || 80) - 1)}\x1b[K`);
      drawnAt = now;
      shown = true;
    },
    /** Takes the bar off the screen. Call it before printing to the same terminal, and at the end. */
    clear() {
      if (shown) stream.write("\r\x1b[K");
      shown = false;
    },
  };
}
