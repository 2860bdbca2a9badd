import { once } from "node:events";
import type { Writable } from "node:stream";
import { InvalidArgumentError, Option } from "commander";
import { type Column, FORMATS, type Format, type RecordFormat, recordFormat } from "./record-format.js";

export type { Column, Format } from "./record-format.js";

export interface Printer<T> {
  readonly format: Format;
  /** Resolves once the reader has room for more, so that a slow reader slows the command down. */
  print(records: readonly T[]): Promise<void>;
  /** The same for lines that `recordFormat` has made elsewhere, such as on another thread. */
  printLines(lines: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

export function formatOption(): Option {
  return new Option("--format <format>", "default: table on a terminal, else jsonl")
    .choices(FORMATS)
    .argParser((text) => {
      const format = FORMATS.find((name) => name === text.toLowerCase());
      if (!format) throw new InvalidArgumentError(`Choose one of ${FORMATS.join(", ")}.`);
      return format;
    });
}

/** Prints records to stdout as they come. jsonl holds the whole record; table and csv hold the columns. */
export function openPrinter<T>(options: {
  format?: Format | undefined;
  columns: readonly Column<T>[];
  stream?: Writable & { isTTY?: boolean };
}): Printer<T> {
  const { columns, stream = process.stdout } = options;
  const format = options.format ?? (stream.isTTY ? "table" : "jsonl");
  let started: Promise<RecordFormat<T>> | undefined;

  const start = (sample: readonly T[]) => {
    started ??= recordFormat(format, columns, sample).then((layout) => {
      if (layout.head) stream.write(layout.head);
      return layout;
    });
    return started;
  };
  const printLines = async (lines: Uint8Array) => {
    if (lines.length === 0) return;
    await start([]);
    if (!stream.write(lines)) await once(stream, "drain");
  };
  return {
    format,
    printLines,
    async print(records) {
      if (records.length > 0) await printLines((await start(records)).lines(records));
    },
    async close() {
      // A program that reads the CSV expects its header even above no rows.
      if (format === "csv") await start([]);
      if (stream.writableNeedDrain) await once(stream, "drain");
    },
  };
}
