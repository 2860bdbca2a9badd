import { type Command, InvalidArgumentError } from "commander";
import { getOrAdd } from "../../../../base/get-or-add.js";
import { type Assessment, describeBasis, leftOutCaveat } from "../../../../verify/anchors/basis.js";
import { countByStatus } from "../../../../verify/scores/scorecard.js";
import { fingerprintVerdicts, mergeVerdicts, type WindowVerdict } from "../../../../verify/verdicts/window-verdict.js";
import { type Column, printBatches } from "../../output/printer.js";
import { say } from "../../output/say.js";
import { readTerms } from "../../proof/terms.js";
import { formatInstant } from "../../proof/time-flags.js";
import { addVerifyFlags, type VerifyFlags, verifyFromLedgers } from "../../proof/verify-ledgers.js";

const FAILING = ["missed", "late", "unverifiable"] as const;
type Failing = (typeof FAILING)[number];

/** Apart from 1 and 2, which say that there is no result. */
const FOUND_EXIT_CODE = 3;

type Row = WindowVerdict & Partial<Pick<Assessment, "basis" | "coverage">>;
type Result = Awaited<ReturnType<typeof verifyFromLedgers>>[number];

const columns: Column<Row>[] = [
  { header: "window", value: ({ windowId }) => windowId },
  { header: "time", value: ({ conditionTime }) => formatInstant(conditionTime * 1000) },
  { header: "condition", value: ({ conditionLedger }) => conditionLedger },
  { header: "deadline", value: ({ deadlineLedger }) => deadlineLedger },
  { header: "status", value: ({ status }) => status },
  { header: "settled", value: ({ settlement }) => settlement?.ledger },
  { header: "reason", value: ({ reason }) => reason },
  { header: "latency_ms", value: ({ latencyMs }) => latencyMs, only: "csv" },
  { header: "by", value: ({ settlement }) => settlement?.by, only: "csv" },
  { header: "tx", value: ({ settlement }) => settlement?.txHash, only: "csv" },
  { header: "worker", value: ({ workerId }) => workerId, only: "csv" },
  { header: "operator", value: ({ operator }) => operator, only: "csv" },
  { header: "revision", value: ({ revision }) => revision, only: "csv" },
  { header: "basis", value: ({ basis }) => basis, only: "csv" },
  { header: "ledgers", value: ({ coverage }) => coverage?.ledgers, only: "csv" },
  { header: "anchored_ledgers", value: ({ coverage }) => coverage?.anchored, only: "csv" },
];

/** Each verdict with the basis of its worker's report, and the lines that sum the network up. */
function report({ network, from, through, verdicts, operators }: Result): { rows: Row[]; summary: string[] } {
  const span = { from, to: through.sequence };
  for (const verdict of verdicts) operators.get(verdict.operator)?.evidence.add(verdict);
  const assessments = new Map<string, Assessment>();
  const rows = verdicts.map((verdict) => {
    const { operator, workerId } = verdict;
    const evidence = operators.get(operator)?.evidence;
    if (!evidence) return verdict;
    const assess = () => evidence.ofVerdicts(span, [workerId]);
    const { basis, coverage } = getOrAdd(assessments, `${operator} ${workerId}`, assess);
    return { ...verdict, basis, coverage };
  });

  const counts = Object.entries(countByStatus(verdicts)).filter(([, count]) => count > 0);
  const found = counts.map(([status, count]) => `${count} ${status}`).join(", ") || "no windows";
  const bases = [...operators].flatMap(([operator, { evidence, workerIds }]) => {
    const assessment = evidence.ofVerdicts(span, workerIds);
    const leftOut = evidence.leftOut(span, workerIds);
    const caveats = [...assessment.caveats, ...(leftOut.length > 0 ? [leftOutCaveat(leftOut)] : [])];
    return [`${operator}: ${describeBasis(assessment)}`, ...caveats.map((caveat) => `  ${caveat}`)];
  });
  return { rows, summary: [...bases, `${network}, ledgers ${from} to ${through.sequence}: ${found}`] };
}

async function verify(paths: string[], flags: VerifyFlags & { fingerprint?: boolean; failOn?: Failing[] }) {
  const reports = (await verifyFromLedgers(await readTerms(flags), paths, flags)).map(report);
  const all: Row[] = mergeVerdicts(reports.flatMap(({ rows }) => rows));
  if (!flags.fingerprint) await printBatches([all], { format: flags.format, columns });
  for (const line of reports.flatMap(({ summary }) => summary)) say(line);
  const fingerprint = fingerprintVerdicts(all);
  if (flags.fingerprint) process.stdout.write(`${fingerprint}\n`);
  else say(`fingerprint ${fingerprint}`);
  if (all.some(({ status }) => flags.failOn?.some((failing) => failing === status))) process.exitCode = FOUND_EXIT_CODE;
}

/** A miss is graver than the other two, so it fails a run whichever is named. */
function failingStatuses(text: string, earlier: Failing[] = []): Failing[] {
  const named = text.split(",").map((word) => FAILING.find((status) => status === word.trim().toLowerCase()));
  if (named.includes(undefined))
    throw new InvalidArgumentError("Give missed, late or unverifiable, or several with commas.");
  return [...earlier, ...(named as Failing[]), "missed"];
}

export function define(command: Command): void {
  addVerifyFlags(command)
    .option("--fingerprint", "print only the verdicts' fingerprint")
    .option(
      "--fail-on <status>",
      "exit with 3 if a window is missed, or also if one is late or unverifiable; join several with commas",
      failingStatuses,
    )
    .action(verify);
}
