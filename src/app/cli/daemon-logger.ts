import { Option } from "commander";
import { pino } from "pino";
import type { Logger } from "../../base/logger.js";
import { printable } from "../../base/printable.js";

export function logLevelOption(fallback: string): Option {
  const levels = ["debug", "info", "warn", "error", "silent"];
  return new Option("--log-level <level>", "the least that is logged").choices(levels).default(fallback);
}

/** One JSON object a line, on stderr. */
export function daemonLogger(level: string): Logger {
  // A log that cannot be written, as on a full disk, must not end the daemon.
  process.stderr.on("error", () => {});
  return pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    { write: (line) => void process.stderr.write(`${printable(line.trimEnd())}\n`) },
  );
}
