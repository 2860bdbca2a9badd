import { toJson } from "../../../chain/xdr/json.js";
import type { Args } from "../../../chain/xdr/value.js";
import { KIND_NAMES } from "../../../decode/kinds/table.js";
import type { Occurrence } from "../../../decode/occurrence.js";
import { type Column, type Format, recordFormat } from "./record-format.js";

export interface OccurrenceLayout {
  includeFailed?: boolean;
  addressFormat?: string;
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

/** Widths are fixed, so that a table lines up however its rows arrive. */
export function occurrenceColumns({ includeFailed, addressFormat }: OccurrenceLayout): Column<Occurrence>[] {
  const timeOf = ({ block }: Occurrence) => new Date(block.timestamp * 1000).toISOString().replace(".000", "");
  return [
    { header: "id", only: "csv", value: ({ id }) => id },
    { header: "ledger", width: 8, value: ({ block }) => block.number },
    { header: "time", width: 20, value: timeOf },
    { header: "kind", width: Math.max(...KIND_NAMES.map(({ length }) => length)), value: ({ kind }) => kind },
    { header: "name", width: 24, value: ({ name }) => name },
    { header: "schema", only: "csv", value: ({ schema }) => schema },
    { header: "status", width: 7, only: includeFailed ? undefined : "csv", value: ({ tx }) => tx.status },
    { header: "address", width: addressFormat === "hex" ? 68 : 56, value: ({ address }) => address },
    { header: "tx_hash", only: "csv", value: ({ tx }) => tx.hash },
    { header: "source", only: "csv", value: ({ tx }) => tx.source },
    { header: "fee_source", only: "csv", value: ({ tx }) => tx.feeSource },
    { header: "memo_type", only: "csv", value: ({ tx }) => tx.memo?.type },
    { header: "memo", only: "csv", value: ({ tx }) => tx.memo?.value },
    { header: "args", only: "csv", value: ({ args }) => args },
    { header: "memo_encoding", only: "csv", value: ({ tx }) => tx.memo?.encoding },
    { header: "args", only: "table", width: 0, value: ({ args }) => argsText(args) },
  ];
}

/** Runs on a scan's threads. */
export async function createRenderer({ format, ...layout }: OccurrenceLayout & { format: Format }) {
  const text = await recordFormat(format, occurrenceColumns(layout));
  return (occurrences: readonly Occurrence[]) => text.lines(occurrences);
}
