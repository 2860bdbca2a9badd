import { z } from "zod";
import { MATCH } from "../../../notify/outbox/message.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { SinkHealthStore } from "../../../store/notify/sink-health-store.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { replaySuspension } from "../../engine/monitors/replay-suspension.js";
import { type Api, type App, currentDesiredState, whileAwaited } from "../api.js";
import { messageView } from "../message-view.js";
import { notFound, Refusal } from "../refusal.js";
import { deliverySchema, matchSchema, noticeSchema, replayedSchema, suspensionSchema } from "../schemas/alerts.js";
import { digitsSchema, filterSchema, idParams } from "../schemas/envelope.js";
import { answers, lists } from "./route-options.js";

const TAG = "alerts";
const lane = {
  sink: filterSchema,
  stream: filterSchema.describe("A monitor's id, worker:<id>, network:<id> or daemon:sinks"),
};
const numbered = { params: z.object({ id: digitsSchema }) };

function messageRoutes(app: App, { daemon }: Api, history: OutboxHistory): void {
  app.get(
    "/matches",
    lists(TAG, "List matches", matchSchema, { monitor: filterSchema, network: filterSchema }),
    async ({ query }) => {
      const page = await history.messages({ type: MATCH, stream: query.monitor, network: query.network }, query);
      return { ...page, items: page.items.map((message) => messageView(daemon.desired, message)) };
    },
  );

  app.get(
    "/notices",
    lists(TAG, "List the alerts that are not matches", noticeSchema, {
      workerId: filterSchema,
      network: filterSchema,
      type: filterSchema,
    }),
    async ({ query: { workerId, network, type, ...query } }) => {
      const page = await history.notices({ stream: workerId && `worker:${workerId}`, network, type }, query);
      return { ...page, items: page.items.map((message) => messageView(daemon.desired, message)) };
    },
  );
}

function deliveryRoutes(app: App, { daemon }: Api, history: OutboxHistory): void {
  const { database, events, signal } = daemon.context;
  const list = async (...query: Parameters<OutboxHistory["deliveries"]>) => {
    const page = await history.deliveries(...query);
    return { ...page, items: page.items.map((item) => ({ ...item, body: JSON.parse(item.body) })) };
  };
  const replay = async (which: Parameters<OutboxStore["replay"]>[0]) => {
    const replayed = await new OutboxStore(database).replay(which, signal);
    events.emit("queued");
    return { replayed };
  };

  const byState = { ...lane, state: deliverySchema.shape.state.optional() };
  app.get("/deliveries", lists(TAG, "List deliveries", deliverySchema, byState), ({ query }) => list(query, query));

  app.get("/dead-letters", lists(TAG, "List the deliveries given up on", deliverySchema, lane), ({ query }) =>
    list({ ...query, state: "dead" }, query),
  );

  app.post(
    "/dead-letters/replay",
    answers(TAG, "Queue dead letters again: all, or those of a sink or a stream", replayedSchema, {
      // A filter put here by mistake would be ignored, and everything replayed.
      querystring: z.strictObject({}),
      body: z.strictObject(lane),
    }),
    ({ body }) => replay(body),
  );

  app.post(
    "/dead-letters/:id/replay",
    answers(TAG, "Queue one dead letter again", replayedSchema, numbered),
    async ({ params }) => {
      const result = await replay({ id: Number(params.id) });
      if (result.replayed === 0) throw notFound(`dead letter ${params.id}`);
      return result;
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
  deliveryRoutes(app, api, history);
  suspensionRoutes(app, api);
  sinkRetryRoute(app, api);
}
