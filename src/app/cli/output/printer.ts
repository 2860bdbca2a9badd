import { once } from "node:events";
import type { Writable } from "node:stream";
import { InvalidArgumentError, Option } from "commander";
import { type Column, FORMATS, type Format, type RecordFormat, recordFormat } from "./record-format.js";

export type { Column, Format } from "./record-format.js";

interface PrintOptions<T> {
  format?: Format;
  columns: readonly Column<T>[];
  stream?: Writable & { isTTY?: boolean };
}

export type Printer<T> = ReturnType<typeof openPrinter<T>>;

export function formatOption(): Option {
  return new Option("--format <format>", "how records print (default: table on a terminal, else jsonl)")
    .choices(FORMATS)
    .argParser((text) => {
      const format = FORMATS.find((name) => name === text.toLowerCase());
      if (!format) throw new InvalidArgumentError(`Choose one of ${FORMATS.join(", ")}.`);
      return format;
    });
}

/** Columns that show the members of these names. */
export function memberColumns<T>(...keys: (keyof T & string)[]): Column<T>[] {
  return keys.map((key) => ({ header: key, value: (record) => record[key] }));
}

/** Prints records to stdout as they come. jsonl holds the whole record; table and csv hold the columns. */
export function openPrinter<T>(options: PrintOptions<T>) {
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
    /** For lines that `recordFormat` has made elsewhere, such as on another thread. */
    printLines,
    /** Resolves once the reader has room for more, so that a slow reader slows the command down. */
    async print(records: readonly T[]) {
      if (records.length > 0) await printLines((await start(records)).lines(records));
    },
    async close() {
      // A program that reads the CSV expects its header even above no rows.
      if (format === "csv") await start([]);
      if (stream.writableNeedDrain) await once(stream, "drain");
    },
  };
}

/** Prints each batch as it comes, and gives the number of records. */
export async function printBatches<T>(
  batches: AsyncIterable<readonly T[]> | Iterable<readonly T[]>,
  options: PrintOptions<T>,
): Promise<number> {
  const printer = openPrinter(options);
  let count = 0;
  for await (const batch of batches) {
    await printer.print(batch);
    count += batch.length;
  }
  await printer.close();
  return count;
}
