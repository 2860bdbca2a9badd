import { formatInstant } from "../../../chain/time-text.js";
import { toJson } from "../../../chain/xdr/json.js";
import type { Args } from "../../../chain/xdr/value.js";
import { KIND_NAMES } from "../../../decode/kinds/table.js";
import type { Occurrence } from "../../../decode/occurrence.js";
import type { Shape } from "../../../decode/specs/spec.js";
import type { SelectedShape } from "../../../watch/scan/selected-shape.js";
import { leavesOf, type Path, parsePath, shapeAt, valueAt } from "./column-paths.js";
import { type Column, type Format, recordFormat } from "./record-format.js";

/** Plain data, from which each of a scan's threads makes the same columns. */
export interface OccurrenceLayout {
  readonly format: Format;
  readonly selected: SelectedShape;
  /** The names that were given to `--columns`. */
  readonly columns?: readonly string[];
  readonly includeFailed?: boolean;
  readonly addressFormat?: string;
}

/** The columns that every CSV starts with. Scripts rely on their names and places. */
const NAMED = new Map<string, Path>([
  ["id", ["id"]],
  ["ledger", ["block", "number"]],
  ["time", ["block", "timestamp"]],
  ["kind", ["kind"]],
  ["name", ["name"]],
  ["schema", ["schema"]],
  ["status", ["tx", "status"]],
  ["address", ["address"]],
  ["tx_hash", ["tx", "hash"]],
  ["source", ["tx", "source"]],
  ["fee_source", ["tx", "feeSource"]],
  ["memo_type", ["tx", "memo", "type"]],
  ["memo", ["tx", "memo", "value"]],
  ["args", ["args"]],
  ["memo_encoding", ["tx", "memo", "encoding"]],
]);

/** A spec from the chain can declare thousands of fields. */
const MAX_ARGUMENT_COLUMNS = 200;

/** Widths are fixed, so that a table lines up however its rows arrive. These are of members, by their paths. */
const WIDTHS = new Map([
  ["id", 34],
  ["kind", Math.max(...KIND_NAMES.map(({ length }) => length))],
  ["block.number", 8],
  ["tx.memo.value", 28],
]);

function widthOf(shape: Shape | undefined, addressFormat: string | undefined): number {
  if (shape?.kind === "address") return addressFormat === "hex" ? 68 : 56;
  if (shape?.kind === "integer") return 20;
  if (shape?.kind === "bool") return 5;
  if (shape?.kind !== "string" || !shape.holds) return 24;
  if (typeof shape.holds === "object") return Math.max(0, ...shape.holds.map(({ length }) => length));
  return { asset: 69, bytes: 66, hash: 64, units: 24 }[shape.holds];
}

/** Text is quoted unless it is one plain word, so that a memo cannot pose as another argument. */
function word(value: unknown): string {
  if (typeof value === "bigint") return `${value}`;
  return typeof value === "string" && /^[\w:]+$/.test(value) ? value : toJson(value);
}

function argsText(args: Args): string {
  return Object.entries(args)
    .map(([name, value]) => `${word(name)}=${word(value)}`)
    .join(" ");
}

/** Nor can it pose as another column of a table. */
function tableCell(value: unknown): unknown {
  return typeof value === "string" && !/^[\w:.-]*$/.test(value) ? toJson(value) : value;
}

function columnAt(header: string, path: Path, layout: OccurrenceLayout): Column<Occurrence> {
  if (header === "time") return { header, width: 20, value: ({ block }) => formatInstant(block.timestamp * 1000) };
  if (layout.format !== "table") return { header, value: (occurrence) => valueAt(occurrence, path) };
  if (header === "args") return { header, width: 0, value: ({ args }) => argsText(args) };
  const width = WIDTHS.get(path.join(".")) ?? widthOf(shapeAt(layout.selected.occurrence, path), layout.addressFormat);
  return { header, width, value: (occurrence) => tableCell(valueAt(occurrence, path)) };
}

/** The arguments of a selection with one shape, and then the members that no named column shows. */
function furtherPaths({ selected: { occurrence, args }, includeFailed }: OccurrenceLayout): Path[] {
  const ofArgs = args ? leavesOf(args, ["args"]) : [];
  const shown = new Set(Array.from(NAMED.values(), (path) => path.join(".")));
  const others = leavesOf(occurrence)
    .filter((path) => path[0] !== "args" && !shown.has(path.join(".")))
    .filter((path) => includeFailed || path[1] !== "error");
  return [...(ofArgs.length <= MAX_ARGUMENT_COLUMNS ? ofArgs : []), ...others];
}

/** Throws InputError for a chosen column that nothing selected has. */
export function occurrenceColumns(layout: OccurrenceLayout): Column<Occurrence>[] {
  const { format, selected, columns, includeFailed } = layout;
  if (columns) return columns.map((name) => columnAt(name, parsePath(name, selected.occurrence, NAMED), layout));
  const named = Array.from(NAMED, ([header, path]) => columnAt(header, path, layout));
  if (format !== "table")
    return [...named, ...furtherPaths(layout).map((path) => columnAt(path.join("."), path, layout))];
  const inTable = ["ledger", "time", "kind", "name", includeFailed && "status", "address", "args"];
  return named.filter(({ header }) => inTable.includes(header));
}

/** Runs on a scan's threads. */
export async function createRenderer(layout: OccurrenceLayout) {
  const text = await recordFormat(layout.format, occurrenceColumns(layout));
  return (occurrences: readonly Occurrence[]) => text.lines(occurrences);
}
