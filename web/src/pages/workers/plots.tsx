import type { Submission, Verdict } from "../../api/types.js";
import { type Mark, Plot } from "../../charts/plot.js";
import { formatCount, formatLumens, plural } from "../../format/amount.js";
import { formatClock, formatDay } from "../../format/time.js";
import { Empty } from "../../ui/states.js";
import { explain, VERDICTS } from "./verdict-words.js";

function latencyMark(verdict: Verdict): Mark[] {
  const { windowId: key, status, conditionTime, conditionLedger, latencyLedgers, settlement } = verdict;
  if (status !== "fired" && status !== "late" && status !== "missed") return [];
  const value = latencyLedgers ?? (settlement && settlement.ledger - conditionLedger);
  const { label, tone } = VERDICTS[status];
  const at = `${formatDay(conditionTime * 1000)}, ${formatClock(conditionTime * 1000)}`;
  const description = `${label}. ${value === undefined ? explain(verdict) : `Settled after ${plural(value, "ledger")}.`}`;
  return [{ key, tone, series: label, at, description, value: value ?? 0, absent: value === undefined }];
}

/** @param verdicts Oldest first. */
export function LatencyPlot({ verdicts }: { verdicts: readonly Verdict[] }) {
  const marks = verdicts.flatMap(latencyMark);
  const newest = verdicts.at(-1);
  if (!newest || marks.length === 0) return <Empty icon="clock" title="No latency to plot yet" />;
  const bound = newest.deadlineLedger - newest.conditionLedger;
  const limit = { value: bound, label: `Bound of ${bound}` };
  return <Plot label="Latency in ledgers" marks={marks} limit={limit} formatTick={formatCount} />;
}

function feeMark({ hash, ledger, feeCharged, status, subscriptionId, purpose }: Submission): Mark[] {
  if (feeCharged === undefined) return [];
  const what = status === "failed" ? "a call that failed" : `${subscriptionId ? "the backstop's" : "the"} ${purpose}`;
  const [tone, series] =
    status === "failed"
      ? (["bad", "Failed"] as const)
      : subscriptionId
        ? (["info", "Backstop"] as const)
        : (["accent", "Operator"] as const);
  const description = `${formatLumens(feeCharged)} for ${what}.`;
  return [{ key: hash, value: feeCharged, tone, series, at: `Ledger ${formatCount(ledger)}`, description }];
}

/** @param submissions Oldest first. */
export function FeePlot({ submissions }: { submissions: readonly Submission[] }) {
  const marks = submissions.flatMap(feeMark);
  if (marks.length === 0) return <Empty icon="operators" title="No fee has been paid from here" />;
  return <Plot label="Fees in stroops" marks={marks} formatTick={formatCount} />;
}
