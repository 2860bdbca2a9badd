import type { Command } from "commander";
import { InputError } from "../../../../base/errors.js";
import { type Assessment, describeBasis } from "../../../../verify/anchors/basis.js";
import { type Contributor, DEFAULT_SCORE_CONFIG, type OperatorScore } from "../../../../verify/scores/score.js";
import { type Scorecard, scorecardOf } from "../../../../verify/scores/scorecard.js";
import { repeatable } from "../../ledger-input.js";
import { type Column, openPrinter, printBatches } from "../../output/printer.js";
import { say } from "../../output/say.js";
import { chosenNetworks } from "../../proof/config-workers.js";
import { type LocalRecord, storedRecords } from "../../proof/stored-record.js";
import { readTerms, type Terms } from "../../proof/terms.js";
import { formatInstant, parseDuration, parseInstant } from "../../proof/time-flags.js";
import { addVerifyFlags, type VerifyFlags, verifyFromLedgers } from "../../proof/verify-ledgers.js";
import { wholeNumber } from "../../whole-number.js";

interface Flags extends VerifyFlags {
  operator?: string[];
  asOf?: number;
  window?: number;
  halfLife?: number;
  minSamples?: number;
  latencyTarget?: number;
}

const SHOWN_CONTRIBUTORS = 10;

const pointsOf = (result: OperatorScore) => (result.status === "scored" ? result.score : null);

/** What the ledger cannot show is null unless there is a local record. */
function rowOf(network: string, card: Scorecard, assessment: Assessment, local?: LocalRecord) {
  return {
    network,
    ...card.score,
    ...assessment,
    adjustedScore: local ? pointsOf(card.adjustedScore) : null,
    windows: card.windows,
    excused: local ? card.excused : null,
    breakerTrips: local?.breakerTrips ?? null,
    reenables: local?.reenables ?? null,
  };
}

type Row = ReturnType<typeof rowOf>;

interface Result {
  readonly row: Row;
  /** How many contributors there are, if the row may not list them all. */
  readonly contributors?: number;
}

const columns: Column<Row>[] = [
  { header: "network", value: ({ network }) => network },
  { header: "operator", value: ({ operatorId }) => operatorId },
  { header: "status", value: ({ status }) => status, only: "csv" },
  { header: "score", value: pointsOf },
  { header: "adjusted", value: ({ adjustedScore }) => adjustedScore },
  ...(["fired", "late", "missed", "unverifiable"] as const).map((status) => ({
    header: status,
    value: ({ windows }: Row) => windows[status],
  })),
  { header: "excused", value: ({ excused }) => excused },
  { header: "trips", value: ({ breakerTrips }) => breakerTrips },
  { header: "reenables", value: ({ reenables }) => reenables },
  { header: "as_of", value: ({ asOfMs }) => formatInstant(asOfMs), only: "csv" },
  { header: "formula", value: ({ formulaVersion }) => formulaVersion, only: "csv" },
  { header: "basis", value: ({ basis }) => basis },
  { header: "ledgers", value: ({ coverage }) => coverage.ledgers, only: "csv" },
  { header: "anchored_ledgers", value: ({ coverage }) => coverage.anchored, only: "csv" },
];

const contributorColumns: Column<Contributor>[] = [
  { header: "points", value: ({ impact }) => impact.toFixed(1) },
  {
    header: "reason",
    value: ({ reason, verdict }) => (reason === "slow" ? `slow, ${verdict.latencyMs / 1000} s` : reason),
  },
  { header: "time", value: ({ verdict }) => formatInstant(verdict.at) },
  { header: "window", value: ({ verdict }) => verdict.id },
];

async function printCosts({ row, contributors }: Result): Promise<void> {
  const write = (text: string) => process.stdout.write(`${text}\n`);
  write(`\n${row.operatorId} as of ${formatInstant(row.asOfMs)}, by formula ${row.formulaVersion}`);
  for (const line of [`Basis: ${describeBasis(row)}.`, ...row.caveats]) write(line);
  if (row.status === "insufficient_data") {
    write(`No score yet: it needs ${Math.max(1, row.minSamples)} judged windows, and has ${row.samples}.`);
    return;
  }
  await printBatches([row.contributors.slice(0, SHOWN_CONTRIBUTORS)], { format: "table", columns: contributorColumns });
  const hidden = (contributors ?? row.contributors.length) - SHOWN_CONTRIBUTORS;
  if (hidden > 0) write(`and ${hidden} more, which --format jsonl lists`);
  if (row.contributors.length === 0) write("Nothing cost points.");
}

async function resultsFor(terms: Terms, paths: string[], flags: Flags, listed: number): Promise<Result[]> {
  const defaults = DEFAULT_SCORE_CONFIG;
  const settings = {
    ...defaults,
    windowMs: flags.window ?? defaults.windowMs,
    halfLifeMs: flags.halfLife ?? defaults.halfLifeMs,
    minSamples: flags.minSamples ?? defaults.minSamples,
    latencyTargetMs: flags.latencyTarget ?? defaults.latencyTargetMs,
  };
  if (paths.length === 0 && (flags.manifest ?? flags.rpc ?? flags.from ?? flags.to ?? flags.since) === undefined) {
    const choice = { workerIds: flags.worker, asOfMs: flags.asOf, listed };
    const rows = await terms.withStore(async (database) => {
      const found: Result[] = [];
      for (const network of chosenNetworks(terms, flags).keys()) {
        for (const record of await storedRecords(database, network, settings, choice)) {
          found.push({
            row: rowOf(network, record.card, record.assessment, record),
            contributors: record.contributors,
          });
        }
      }
      return found;
    });
    if (rows?.length) return rows;
    say("No daemon has stored these verdicts, so they are worked out from the ledgers.");
  }
  return (await verifyFromLedgers(terms, paths, flags)).flatMap(({ network, operators, from, through, verdicts }) => {
    const asOfMs = flags.asOf ?? through.closeTime * 1000;
    const span = { from, to: through.sequence };
    // The windows on either side of the scored time say which ledgers it covers.
    for (const { conditionTime, conditionLedger } of verdicts) {
      if (conditionTime * 1000 > asOfMs) span.to = Math.min(span.to, conditionLedger - 1);
      if (conditionTime * 1000 < asOfMs - settings.windowMs) span.from = Math.max(span.from, conditionLedger + 1);
    }
    const inSpan = verdicts.filter(({ conditionLedger }) => span.from <= conditionLedger && conditionLedger <= span.to);
    return [...operators].map(([operator, { evidence, workerIds }]) => {
      const scored = inSpan.filter((verdict) => verdict.operator === operator && evidence.admits(verdict));
      return {
        row: rowOf(network, scorecardOf(scored, operator, settings, asOfMs), evidence.ofScore(span, workerIds)),
      };
    });
  });
}

async function score(paths: string[], flags: Flags): Promise<void> {
  const terms = await readTerms(flags);
  const printer = openPrinter({ format: flags.format, columns });
  const listed = printer.format === "jsonl" ? Infinity : SHOWN_CONTRIBUTORS;
  const results = await resultsFor(terms, paths, flags, listed);
  const all = results.map(({ row }) => row);
  const unknown = flags.operator?.some((operator) => !all.some(({ operatorId }) => operatorId === operator));
  if (unknown) {
    // What was typed is not repeated, in case it is a secret key.
    const hint = `The operators are: ${all.map(({ operatorId }) => operatorId).join(", ")}.`;
    throw new InputError("unknown_operator", "--operator names an account that runs none of these workers", { hint });
  }
  const chosen = results.filter(({ row }) => flags.operator?.includes(row.operatorId) ?? true);
  await printer.print(chosen.map(({ row }) => row));
  await printer.close();
  if (printer.format === "table") for (const result of chosen) await printCosts(result);
}

export function define(command: Command): void {
  addVerifyFlags(command)
    .option("--operator <account>", "only this operator; repeat it for more", repeatable)
    .option("--as-of <date>", "the moment to score at (default: the close of the last ledger verified)", parseInstant)
    .option("--window <time>", "how far back verdicts count (default: 30d)", parseDuration)
    .option("--half-life <time>", "the age at which a verdict weighs half (default: 7d)", parseDuration)
    .option("--min-samples <n>", "the fewest verdicts that give a score (default: 20)", wholeNumber(1))
    .option("--latency-target <time>", "the p95 latency that earns full points (default: 60s)", parseDuration)
    .action(score);
}
