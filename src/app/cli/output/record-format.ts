import { printable } from "../../../base/printable.js";
import { toJson, toJsonLines } from "../../../chain/xdr/json.js";

export const FORMATS = ["table", "jsonl", "csv"] as const;
export type Format = (typeof FORMATS)[number];

export interface Column<T> {
  header: string;
  /** Null and undefined leave the cell empty; lists and objects print as JSON. */
  value(record: T): unknown;
  /** In a table. Without it, the widest cell of the first records printed. A wider cell is never cut. */
  width?: number;
  /** Keeps the column to one format. */
  only?: "table" | "csv";
}

export interface RecordFormat<T> {
  /** Comes once, before the first line. */
  readonly head: string;
  lines(records: readonly T[]): Buffer;
}

const NOT_PLAIN = /[^ -~]/;

// printable() writes \uXXXX, so JSON stays JSON and means the same.
function safe(text: string): string {
  return NOT_PLAIN.test(text) ? printable(text) : text;
}

function cellText(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "bigint") return value.toString();
  return safe(typeof value === "string" ? value : toJson(value));
}

/** A spreadsheet runs a cell that starts like a formula, quoted or not. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
/** Where semicolons separate cells, as in much of Europe, one starts a new cell even inside the quotes of a later column. */
const BEFORE_FORMULA = /;(?=[\s"]*[=+\-@＝＋－＠])/g;

function csvCell(value: unknown): string {
  const text = cellText(value).replace(BEFORE_FORMULA, "\\u003b");
  const inert = FORMULA.test(text) && !/^-\d+(\.\d+)?$/.test(text) ? `'${text}` : text;
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function layOut<T>(columns: readonly Column<T>[], header: (text: string) => string, row: (cells: unknown[]) => string) {
  return {
    head: `${row(columns.map((column) => header(column.header)))}\n`,
    lines: (records: readonly T[]) =>
      Buffer.from(records.map((record) => `${row(columns.map((column) => column.value(record)))}\n`).join("")),
  };
}

/** How records become text. `sample` sizes the table columns that state no width. */
export async function recordFormat<T>(
  format: Format,
  all: readonly Column<T>[],
  sample: readonly T[] = [],
): Promise<RecordFormat<T>> {
  if (format === "jsonl") return { head: "", lines: toJsonLines };
  const columns = all.filter(({ only = format }) => only === format);
  if (format === "csv") return layOut(columns, String, (cells) => cells.map(csvCell).join(","));

  // Its Unicode tables take a tenth of a short scan to load.
  const { default: stringWidth } = await import("string-width");
  const widthOf = (text: string) => (NOT_PLAIN.test(text) ? stringWidth(text) : text.length);
  const widths = columns.map((column) => {
    const widest = (most: number, record: T) => Math.max(most, widthOf(cellText(column.value(record))));
    return Math.max(column.header.length, column.width ?? sample.reduce(widest, 0));
  });
  const pad = (text: string, index: number) => text + " ".repeat(Math.max(0, (widths[index] ?? 0) - widthOf(text)));
  return layOut(
    columns,
    (header) => header.toUpperCase(),
    (cells) => cells.map(cellText).map(pad).join("  ").trimEnd(),
  );
}
