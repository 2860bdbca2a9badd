import { z } from "zod";
import { OutboxHistory } from "../../../../store/notify/outbox-history.js";
import type { MatchSearch } from "../../../../store/notify/search/find-matches.js";
import { SinkHealthStore } from "../../../../store/notify/sink-health-store.js";
import { SuspensionStore } from "../../../../store/notify/suspension-store.js";
import { replaySuspension } from "../../../engine/monitors/replay-suspension.js";
import { type Api, type App, currentDesiredState, whileAwaited } from "../../api.js";
import { messageView } from "../../message-view.js";
import { notFound, Refusal } from "../../refusal.js";
import { matchSchema, noticeSchema, replayedSchema, suspensionSchema } from "../../schemas/alerts.js";
import { digitsSchema, filterSchema, idParams } from "../../schemas/envelope.js";
import { type MatchFilters, matchFilters } from "../../schemas/match-search.js";
import { answers, lists } from "../route-options.js";
import { deadLetterRoutes } from "./dead-letters.js";

const TAG = "alerts";
const numbered = { params: z.object({ id: digitsSchema }) };

function searchOf({ monitor, network, tx, address, ledger, ...ranges }: MatchFilters): MatchSearch {
  const refuse = (message: string) => new Refusal(400, "invalid_request", message);
  if (ledger && (ranges.fromLedger ?? ranges.toLedger)) throw refuse("Give either ledger, or fromLedger and toLedger");
  const [fromLedger, toLedger] = [ledger ?? ranges.fromLedger, ledger ?? ranges.toLedger].map((text) =>
    text === undefined ? undefined : Number(text),
  );
  const [since, until] = [ranges.since, ranges.until].map((text) =>
    text === undefined ? undefined : Date.parse(text) / 1000,
  );
  if (Number(fromLedger) > Number(toLedger)) throw refuse("fromLedger is after toLedger");
  if (Number(since) > Number(until)) throw refuse("The time in since is after that in until");
  const seconds = { since: since && Math.ceil(since), until: until && Math.floor(until) };
  return { monitor, network, tx: tx?.toLowerCase(), address, fromLedger, toLedger, ...seconds };
}

function messageRoutes(app: App, { daemon }: Api, history: OutboxHistory): void {
  app.get("/matches", lists(TAG, "List or search matches", matchSchema, matchFilters), async ({ query }) => {
    const page = await history.matches(searchOf(query), query);
    await daemon.sinks.learnDecimals(page.items);
    return { ...page, items: page.items.map((message) => messageView(daemon, message)) };
  });

  app.get(
    "/notices",
    lists(TAG, "List the alerts that are not matches", noticeSchema, {
      workerId: filterSchema,
      network: filterSchema,
      type: filterSchema,
    }),
    async ({ query: { workerId, network, type, ...query } }) => {
      const page = await history.notices({ stream: workerId && `worker:${workerId}`, network, type }, query);
      return { ...page, items: page.items.map((message) => messageView(daemon, message)) };
    },
  );
}

function suspensionRoutes(app: App, { daemon }: Api): void {
  const { context } = daemon;
  const replaying = new Set<number>();

  app.get(
    "/suspensions",
    lists(TAG, "List the ranges that a sink missed because its backlog was full", suspensionSchema, {}),
    ({ query }) => new SuspensionStore(context.database).list(query),
  );

  const replayed = replayedSchema.extend({ suspension: suspensionSchema });
  app.post(
    "/suspensions/:id/replay",
    answers(TAG, "Read a suspended range again, and queue its matches", replayed, numbered),
    async ({ params }, reply) => {
      const id = Number(params.id);
      const { config, resources } = await currentDesiredState(daemon);
      if (replaying.has(id)) throw new Refusal(409, "not_replayable", `Suspension ${id} is being replayed`);
      replaying.add(id);
      try {
        const signal = whileAwaited(reply);
        const { queued, suspension } = await replaySuspension({ ...context, signal }, config.networks, resources, id);
        return { replayed: queued, suspension };
      } finally {
        replaying.delete(id);
        context.events.emit("queued");
      }
    },
  );
}

function sinkRetryRoute(app: App, { daemon }: Api): void {
  const { database, events } = daemon.context;
  const retried = z.object({ pending: z.int().describe("How many alerts wait for the sink") });
  const options = answers(TAG, "Try a held or failing sink at once", retried, { params: idParams });
  app.post("/sinks/:id/retry", options, async ({ params: { id } }) => {
    const { resources } = await currentDesiredState(daemon);
    if (!Object.hasOwn(resources.sinks, id)) throw notFound(`sink ${id}`);
    const pending = await new SinkHealthStore(database).retry(id);
    events.emit("queued");
    return { pending };
  });
}

export function alertRoutes(app: App, api: Api): void {
  const history = new OutboxHistory(api.daemon.context.database);
  messageRoutes(app, api, history);
  deadLetterRoutes(app, api);
  suspensionRoutes(app, api);
  sinkRetryRoute(app, api);
}
