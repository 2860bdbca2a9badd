import { breathe } from "../../../base/breathe.js";
import { inPieces } from "../../../base/in-pieces.js";
import type { SourceBatch } from "../../../chain/feed/batch.js";
import type { SourceNeeds } from "../../../chain/feed/needs.js";
import { recordedEventsOf } from "../../../chain/ledger/recorded-events.js";
import type { LedgerSlice } from "../../../chain/ledger/views.js";
import type { DecodeProblem } from "../../../decode/problems.js";
import type { Match } from "../../../decode/subscription.js";
import { MatchCounts } from "../../../watch/conditions/match-counts.js";
import { MatchList } from "../../../watch/monitors/match-list.js";
import type { MonitorPlan } from "./monitor-plan.js";

/** Few, since thousands of monitors may each test every one. */
const EVENTS_PER_PART = 16;
/** A commit takes no further ledger once it has this many matches. One ledger is never divided. */
const MATCHES_PER_COMMIT = 100_000;

interface Collected {
  /** The last ledger that was decoded. */
  through: number;
  /** The monitors' matches. */
  readonly found: MatchList;
  /** The matches of monitors that have a condition. */
  readonly counts: MatchCounts;
  /** The matches of workers' and backstops' triggers. */
  readonly triggers: Match[];
  readonly problems: DecodeProblem[];
  readonly upgraded: string[];
}

/** Parts of a ledger whose matches, one after another, are those of the whole: transactions come before events. */
function* partsOf(slice: LedgerSlice, needs: SourceNeeds): Generator<LedgerSlice> {
  if (needs.events.length === 0) return yield slice;
  const all = needs.classicEvents ? slice.events : recordedEventsOf(slice);
  if (all.length <= EVENTS_PER_PART) return yield slice;
  const stamp = { sequence: slice.sequence, closeTime: slice.closeTime };
  if (needs.transactions) yield { ...stamp, transactions: slice.transactions, envelopes: slice.envelopes, events: [] };
  for (const events of inPieces(all, EVENTS_PER_PART)) yield { ...stamp, transactions: [], events };
  if (needs.classicEvents) yield { ...stamp, transactions: [], events: [], unknownFees: slice.unknownFees };
}

/**
 * Decodes a batch in small parts, between which other work gets a turn. It stops after a ledger that upgrades a watched
 * contract, since the next one needs the new spec, or that fills a commit. A match for which `keep` is false is left out.
 */
export async function collectMatches(
  plan: Pick<MonitorPlan, "monitors" | "decoder" | "tracker" | "conditions">,
  batch: SourceBatch,
  keep: (match: Match) => boolean = () => true,
): Promise<Collected> {
  const { monitors, decoder, conditions } = plan;
  const all: Collected = {
    through: batch.through,
    found: new MatchList(),
    counts: new MatchCounts(),
    triggers: [],
    problems: [],
    upgraded: [],
  };
  for (const slice of batch.slices) {
    for (const part of partsOf(slice, decoder.needs)) {
      const { matches, problems } = decoder.decode(part);
      for (const match of matches) {
        if (!keep(match)) continue;
        const counted = conditions.counted.get(match.subscriptionId);
        const problem = counted && all.counts.add(match, counted.keyOf);
        if (problem) all.problems.push(problem);
        if (counted) continue;
        if (monitors.has(match.subscriptionId)) all.found.add(match);
        else all.triggers.push(match);
      }
      for (const problem of problems) all.problems.push(problem);
      await breathe();
    }
    all.upgraded.push(...plan.tracker.upgradedIn(slice));
    if (all.upgraded.length > 0 || all.found.size >= MATCHES_PER_COMMIT) return { ...all, through: slice.sequence };
  }
  return all;
}
