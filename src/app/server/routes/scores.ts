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
import { filterSchema } from "../schemas/envelope.js";
import { type Scorecard, scorecardSchema } from "../schemas/scores.js";
import { lists } from "./route-options.js";

const MAX_CONTRIBUTORS = 50;

async function scorecardsOn({ context, workers }: NetworkEngine): Promise<Scorecard[]> {
  const { network, database, tip, signal } = context;
  const store = new SqlVerdictStore(database);
  const asOf = Math.max((tip.latest?.closeTime ?? 0) * 1000, (await store.verifiedUntil(network)) ?? 0);
  const from = asOf - DEFAULT_SCORE_CONFIG.windowMs;
  const records = new Map<string, { workers: Set<string>; tally: ScorecardTally }>();
  const recordOf = (operator: string, workerId: string) => {
    const record = getOrAdd(records, operator, () => ({
      workers: new Set<string>(),
      tally: new ScorecardTally(operator, DEFAULT_SCORE_CONFIG, asOf, MAX_CONTRIBUTORS),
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
    const trips = await new SqlBreakerStore(database).countTrips({ operator, fromUnix: from / 1000 });
    cards.push({
      network,
      ...tally.card(),
      ...evidence.assess(operator, workers),
      workers: [...workers].sort(),
      trips,
    });
    await breathe();
  }
  return cards;
}

const keyOf = ({ network, operator }: Scorecard) => `${network}/${operator}`;

export function scoreRoute(app: App, { daemon }: Api): void {
  // Scores read 30 days of verdicts.
  const scorecards = keptForItsCost(daemon.context.clock, async () => {
    const cards = await Promise.all([...daemon.networks.values()].map(scorecardsOn));
    return cards.flat().sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  });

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
