import { breathe } from "../../../base/breathe.js";
import { getOrAdd } from "../../../base/get-or-add.js";
import { SqlVerdictStore } from "../../../store/verify/verdict-store.js";
import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { DEFAULT_SCORE_CONFIG } from "../../../verify/scores/score.js";
import { ScorecardTally } from "../../../verify/scores/scorecard.js";
import type { NetworkEngine } from "../../engine/network-engine.js";
import { StoredEvidence } from "../../manifest/stored-evidence.js";
import type { Api, App } from "../api.js";
import { keptForItsCost } from "../kept-for-its-cost.js";
import { notFound, Refusal } from "../refusal.js";
import { filterSchema, nameSchema } from "../schemas/envelope.js";
import { contributorSchema, type Scorecard, scorecardSchema } from "../schemas/scores.js";
import { lists } from "./route-options.js";

const MAX_CONTRIBUTORS = 50;
const MAX_LOST_POINTS = 10_000;

async function scorecardsOn({ context, workers }: NetworkEngine, listed: number): Promise<Scorecard[]> {
  const { network, database, tip, signal } = context;
  const store = new SqlVerdictStore(database);
  const asOf = Math.max((tip.latest?.closeTime ?? 0) * 1000, (await store.verifiedUntil(network)) ?? 0);
  const from = asOf - DEFAULT_SCORE_CONFIG.windowMs;
  const records = new Map<string, { workers: Set<string>; tally: ScorecardTally }>();
  const recordOf = (operator: string, workerId: string) => {
    const record = getOrAdd(records, operator, () => ({
      workers: new Set<string>(),
      tally: new ScorecardTally(operator, DEFAULT_SCORE_CONFIG, asOf, listed),
    }));
    record.workers.add(workerId);
    return record;
  };
  for (const { worker } of workers.registered) recordOf(worker.operator, worker.id);
  const evidence = await StoredEvidence.load(database, network, from, asOf);
  for await (const verdicts of store.newestFirst(network, from, asOf)) {
    signal.throwIfAborted();
    for (const verdict of verdicts) {
      const { tally } = recordOf(verdict.operator, verdict.workerId);
      if (evidence.admits(verdict)) tally.add(verdict);
    }
  }
  const cards: Scorecard[] = [];
  for (const [operator, { workers, tally }] of records) {
    const trips = await new SqlBreakerStore(database).countTrips({ network, operator, fromUnix: from / 1000 });
    cards.push({
      network,
      ...tally.card(),
      ...evidence.assess(operator, workers),
      workers: [...workers].sort(),
      lostPoints: tally.contributors,
      trips,
    });
    await breathe();
  }
  return cards;
}

const keyOf = ({ network, operator }: Scorecard) => `${network}/${operator}`;

export function scoreRoute(app: App, { daemon }: Api): void {
  // Scores read 30 days of verdicts.
  const listing = (listed: number) =>
    keptForItsCost(daemon.context.clock, async () => {
      const cards = await Promise.all([...daemon.networks.values()].map((network) => scorecardsOn(network, listed)));
      return cards.flat().sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
    });
  const scorecards = listing(MAX_CONTRIBUTORS);
  const longScorecards = listing(MAX_LOST_POINTS);

  const whose = {
    network: nameSchema.describe("The scorecard's network"),
    operator: nameSchema.describe("The scorecard's operator"),
  };
  app.get(
    "/scores/lost-points",
    lists(
      "windows",
      "List the 10,000 windows that cost an operator most, the costliest first",
      contributorSchema,
      whose,
    ),
    async ({ query: { network, operator, before = "0", limit } }) => {
      if (!/^\d{1,5}$/.test(before))
        throw new Refusal(400, "invalid_cursor", "`before` must be the `next` of an earlier page");
      const end = Number(before) + limit;
      const cards = await (end < MAX_CONTRIBUTORS ? scorecards() : longScorecards());
      const card = cards.find((one) => one.network === network && one.operator === operator);
      if (!card) throw notFound(`scorecard of ${operator} on ${network}`);
      const all = card.score.status === "scored" ? card.score.contributors : [];
      return { items: all.slice(Number(before), end), next: all.length > end ? String(end) : undefined };
    },
  );

  app.get(
    "/scores",
    lists("windows", "List operators' scorecards, by network and account", scorecardSchema, {
      network: filterSchema,
      operator: filterSchema,
    }),
    async ({ query: { network, operator, before = "", limit } }) => {
      const cards = (await scorecards()).filter(
        (card) =>
          (network ?? card.network) === card.network &&
          (operator ?? card.operator) === card.operator &&
          keyOf(card) > before,
      );
      const last = cards.length > limit ? cards[limit - 1] : undefined;
      return { items: cards.slice(0, limit), next: last && keyOf(last) };
    },
  );
}
