import type { TimelineEntry } from "../../api/types.js";
import { type Mark, Plot } from "../../charts/plot.js";
import { formatCount, formatLumens, inLumens, plural } from "../../format/amount.js";
import { formatClock, formatDay } from "../../format/time.js";
import { Empty } from "../../ui/states.js";
import { dueMsOf, explain, glanceAt, lookOf } from "./window-words.js";

interface PlotProps {
  /** Oldest first. */
  entries: readonly TimelineEntry[];
}

function placeOf(entry: TimelineEntry) {
  const { label: series, tone } = lookOf(glanceAt(entry));
  const due = dueMsOf(entry);
  return { key: entry.windowId, series, tone, at: `${formatDay(due)}, ${formatClock(due)}` };
}

function latencyMark(entry: TimelineEntry): Mark[] {
  const { verdict, window } = entry;
  if (!verdict) return [];
  const { status, reason, conditionLedger, deadlineLedger } = verdict;
  const settlement = reason === "computation" ? window?.settlement : verdict.settlement;
  const isJudged = status === "fired" || status === "late" || status === "missed";
  if (!isJudged && !(reason === "computation" && settlement)) return [];
  const place = placeOf(entry);
  const limit = deadlineLedger - conditionLedger;
  const value = verdict.latencyLedgers ?? (settlement && settlement.ledger - conditionLedger);
  const story =
    value === undefined ? explain({ ...entry, window: undefined }) : `Settled after ${plural(value, "ledger")}.`;
  const description = `${place.series}. ${story} Its bound was ${limit}.`;
  return [{ ...place, description, limit, value: value ?? 0, absent: value === undefined }];
}

export function LatencyPlot({ entries }: PlotProps) {
  const marks = entries.flatMap(latencyMark);
  if (marks.length === 0) return <Empty icon="clock" title="No latency to plot yet" />;
  const bounds = new Set(marks.map(({ limit }) => limit));
  const limitLabel = bounds.size === 1 ? `Bound of ${marks[0]?.limit}` : "Each window's bound";
  return <Plot label="Latency in ledgers" marks={marks} limitLabel={limitLabel} formatTick={formatCount} />;
}

function costMark(entry: TimelineEntry): Mark[] {
  const { stroops = 0, transactions = 0 } = entry.window?.cost ?? {};
  const description = `${formatLumens(stroops)} for ${plural(transactions, "transaction")}.`;
  return stroops > 0 ? [{ ...placeOf(entry), value: stroops, description }] : [];
}

export function CostPlot({ entries }: PlotProps) {
  const marks = entries.flatMap(costMark);
  if (marks.length === 0) return <Empty icon="operators" title="No fee was paid from here for these windows" />;
  return <Plot label="Cost in XLM" marks={marks} formatTick={inLumens} />;
}
