import type { Occurrence } from "../../decode/occurrence.js";
import { formatUnits } from "../../notify/format/amounts.js";
import { clip } from "../../notify/format/clip.js";
import { createPresenter } from "../../notify/format/presenter.js";
import { matchMessage } from "../../notify/outbox/message.js";
import type { Assessment } from "../../verify/anchors/basis.js";
import type { Scorecard } from "../../verify/scores/scorecard.js";
import type { WindowVerdict } from "../../verify/verdicts/window-verdict.js";
import type { SubmissionReport } from "../../workers/firing/report.js";
import type { Column } from "../cli/output/printer.js";
import { NETWORK } from "./stage.js";

export type DemoRecord =
  | { type: "match"; monitor: string; occurrence: Occurrence }
  | { type: "received"; ledger: number; body: unknown }
  | ({ type: "submission" } & SubmissionReport)
  | ({ type: "verdict" } & WindowVerdict)
  | ({ type: "score"; ledger: number } & Scorecard & Assessment);

function ledgerOf(record: DemoRecord): number | undefined {
  if (record.type === "match") return record.occurrence.block.number;
  return record.type === "verdict" ? record.conditionLedger : record.ledger;
}

function describeVerdict({ workerId, status, latencyLedgers, deadlineLedger, settlement }: WindowVerdict): string {
  if (latencyLedgers !== undefined) {
    return `${workerId}: ${status}, ${latencyLedgers} ledger${latencyLedgers === 1 ? "" : "s"} after it was due`;
  }
  const rest = settlement
    ? `settled by someone else in ledger ${settlement.ledger}`
    : `no call by ledger ${deadlineLedger}`;
  return `${workerId}: ${status}, ${rest}`;
}

function describeSubmission(report: SubmissionReport): string {
  const { workerId, subscriptionId, status, hash, feeCharged = 0, reason } = report;
  const who = subscriptionId ? "the backstop's" : "the operator's";
  if (status !== "submitted") return `${workerId}: ${who} call is ${status}${reason ? `: ${reason}` : ""}`;
  return `${workerId}: ${who} call landed, ${hash?.slice(0, 8)}…, for ${formatUnits(BigInt(feeCharged), 7)} XLM`;
}

function describeScore({ score, windows, basis }: Scorecard & Assessment): string {
  const counts = Object.entries(windows).flatMap(([status, count]) => (count > 0 ? `${count} ${status}` : []));
  const result = score.status === "scored" ? `${score.score} of 1000` : "too few windows for a score";
  return `the operator: ${[result, basis, ...counts].join(", ")}`;
}

/** A sink's own `body` can give it any shape. */
function describeReceived(body: unknown): string {
  const { type, data } = Object(body);
  const about = Object(data).message ?? Object(data).monitor;
  const text = typeof type === "string" && typeof about === "string" ? `${type}: ${about}` : JSON.stringify(body);
  return `the demo's receiver got ${clip(text, 200)}`;
}

export function demoColumns(passphrase: string): Column<DemoRecord>[] {
  const present = createPresenter({ passphraseOf: () => passphrase, decimalsOf: () => undefined });
  const describe = (record: DemoRecord) => {
    if (record.type === "submission") return describeSubmission(record);
    if (record.type === "verdict") return describeVerdict(record);
    if (record.type === "score") return describeScore(record);
    if (record.type === "received") return describeReceived(record.body);
    const { line } = present(matchMessage(NETWORK, record.monitor, record.occurrence));
    return line.replace(/(, asset: .*)? \(ledger \d+\)$/, "");
  };
  return [
    { header: "ledger", value: ledgerOf, width: 6 },
    { header: "type", value: ({ type }) => type, width: 10 },
    { header: "what", value: describe },
  ];
}
