import { printable } from "../../../base/printable.js";
import type { Status } from "../../server/schemas/index.js";
import { recordFormat } from "./record-format.js";

type Row = Record<string, unknown>;

const SHOWN_CONCERNS = 20;

const time = (ms: number | undefined) => ms && new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");

function lumens(stroops: string): string {
  const digits = stroops.replace("-", "").padStart(8, "0");
  return `${stroops.startsWith("-") ? "-" : ""}${digits.slice(0, -7)}.${digits.slice(-7)} XLM`;
}

function orderText(order: Status["workers"][number]["status"]["paused"]): string | undefined {
  return order && `${time(order.at)}${order.by ? ` by ${order.by}` : ""}${order.reason ? `: ${order.reason}` : ""}`;
}

/** Each row's keys are its table's headers. */
function tablesOf({ networks, monitors, sinks, workers, backstops }: Status): Row[][] {
  return [
    networks.map(({ id, state, cursor, tip, lag, gaps, protocolVersion: protocol, problem }) => {
      return { network: id, state, protocol, cursor, tip, lag, gaps, problem: problem?.message };
    }),
    networks.flatMap(({ id, endpoints }) =>
      endpoints.map(({ name, state, latestLedger, latencyMs, calls, errors, error }) => {
        const latency = latencyMs === undefined ? undefined : `${Math.round(latencyMs)} ms`;
        return { endpoint: `${id}/${name}`, state, ledger: latestLedger, latency, calls, errors, problem: error };
      }),
    ),
    monitors.map(({ id, network, status }) => ({
      monitor: id,
      network,
      matches: status.matches,
      "filter errors": status.whereErrors,
      missing: status.suspensions.map((gap) => `${gap.sink} ${gap.fromLedger}-${gap.toLedger}`).join(", ") || undefined,
      // A daemon of an earlier release sends neither list.
      alarms: status.alarms?.length || undefined,
      "replaying at": status.replays?.map(({ nextLedger }) => nextLedger).join(", ") || undefined,
      problem: status.readError ?? status.replays?.find(({ problem }) => problem)?.problem ?? status.lastError,
    })),
    sinks.map(({ id, type, status }) => ({ sink: id, type, pending: status.pending, "dead letters": status.dead })),
    workers.map(({ id, network, role, status }) => {
      const { state, nextDueMs, pending, owed, unknown, held, givenUp } = status;
      const windows = { pending: pending || undefined, owed, unknown, held, "given up": givenUp || undefined };
      const notes = { order: orderText(status.ended ?? status.paused), problem: status.error ?? status.waitingFor };
      return { worker: id, network, role, state, "next due": time(nextDueMs), ...windows, ...notes };
    }),
    backstops.map(({ subscriptionId, workerId, status }) => {
      const { cancelled, standingDown, manifestError, windowsWatched: watched, interventions } = status;
      const state = cancelled ? "cancelled" : standingDown ? "standing down" : "watching";
      const problem = manifestError ?? standingDown;
      return { backstop: subscriptionId, worker: workerId, state, watched, interventions, problem };
    }),
    networks.flatMap(({ id, balances }) =>
      balances.map(({ account, spendableStroops, low }) => {
        return { account, network: id, spendable: lumens(spendableStroops), problem: low ? "running low" : undefined };
      }),
    ),
  ];
}

async function table(rows: Row[]): Promise<string> {
  const headers = Object.keys(rows[0] ?? {}).filter((header) => rows.some((row) => row[header] !== undefined));
  const columns = headers.map((header) => ({ header, value: (row: Row) => row[header] }));
  const layout = await recordFormat("table", columns, rows);
  return layout.head + layout.lines(rows).toString();
}

const hasConcerns = ({ concerns }: Partial<Status>) => concerns !== undefined && concerns.length > 0;

function concernLines({ concerns, concernCounts = [], ready }: Partial<Status>): string[] {
  // A daemon of an earlier release sends none, and nothing can then be said.
  if (!concerns) return [];
  if (concerns.length === 0) return ready ? ["All is well."] : [];
  const total = concernCounts.reduce((sum, { count }) => sum + count, 0);
  const shown = concerns.slice(0, SHOWN_CONCERNS);
  return [
    `${total} ${total === 1 ? "concern" : "concerns"}:`,
    ...shown.flatMap(({ id, severity, message, since, hint, acknowledgeable }) => [
      "",
      `${severity.toUpperCase().padEnd(8)}  ${message}`,
      `          ${hint}`,
      `          Since ${time(since)}.${acknowledgeable ? ` To accept it: sidereal acknowledge ${id}` : ""}`,
    ]),
    ...(total > shown.length
      ? ["", `And ${total - shown.length} more, which --format jsonl and /v1/concerns list.`]
      : []),
    "",
  ];
}

function recordsOf({ concerns, networks, monitors, sinks, workers, backstops, ...daemon }: Status): Row[] {
  const named = sinks.map(({ type, ...sink }) => ({ ...sink, sinkType: type }));
  const groups = {
    daemon: [daemon],
    concern: hasConcerns({ concerns }) ? concerns : [],
    network: networks,
    monitor: monitors,
    sink: named,
    worker: workers,
    backstop: backstops,
  };
  return Object.entries(groups).flatMap(([type, records]) => records.map((record) => ({ type, ...record })));
}

/** A table for each kind of thing, or one record for each thing. */
export async function statusText(status: Status, format: "table" | "jsonl"): Promise<string> {
  if (format === "jsonl") return (await recordFormat<Row>(format, [])).lines(recordsOf(status)).toString();
  const { version, ready, startedAt, problems } = status;
  const head = [
    ...concernLines(status),
    `Sidereal ${version} is ${ready ? "ready" : "NOT READY"}. Running since ${time(startedAt)}.`,
    ...(hasConcerns(status) ? [] : problems.map((problem) => `  ${problem}`)),
  ];
  const tables = await Promise.all(
    tablesOf(status)
      .filter((rows) => rows.length > 0)
      .map(table),
  );
  return [`${head.map(printable).join("\n")}\n`, ...tables].join("\n");
}
