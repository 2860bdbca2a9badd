import { z } from "zod";
import { MATCH } from "../../../notify/outbox/message.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { replaySuspension } from "../../engine/monitors/replay-suspension.js";
import { type Api, type App, currentDesiredState, whileAwaited } from "../api.js";
import { messageView } from "../message-view.js";
import { notFound, Refusal } from "../refusal.js";
import { deliverySchema, matchSchema, noticeSchema, replayedSchema, suspensionSchema } from "../schemas/alerts.js";
import { digitsSchema, nameSchema, pageOf, pageQuery } from "../schemas/envelope.js";

const tags = ["alerts"];
const filter = nameSchema.optional();
const lane = { sink: filter, stream: filter.describe("A monitor's id, worker:<id>, network:<id> or daemon:sinks") };
const numbered = z.object({ id: digitsSchema });

function messageRoutes(app: App, { daemon }: Api, history: OutboxHistory): void {
  app.get(
    "/matches",
    {
      schema: {
        tags,
        summary: "List matches",
        querystring: pageQuery({ monitor: filter, network: filter }),
        response: { 200: pageOf(matchSchema) },
      },
    },
    async ({ query }) => {
      const page = await history.messages({ type: MATCH, stream: query.monitor, network: query.network }, query);
      return { ...page, items: page.items.map((message) => messageView(daemon.desired, message)) };
    },
  );

  app.get(
    "/notices",
    {
      schema: {
        tags,
        summary: "List the alerts that are not matches",
        querystring: pageQuery({ workerId: filter, network: filter, type: filter }),
        response: { 200: pageOf(noticeSchema) },
      },
    },
    async ({ query: { workerId, network, type, ...query } }) => {
      const page = await history.notices({ stream: workerId && `worker:${workerId}`, network, type }, query);
      return { ...page, items: page.items.map((message) => messageView(daemon.desired, message)) };
    },
  );
}

function deliveryRoutes(app: App, { daemon }: Api, history: OutboxHistory): void {
  const { database, events, signal } = daemon.context;
  const listed = { 200: pageOf(deliverySchema) };
  const response = { 200: replayedSchema };
  const list = async (...query: Parameters<OutboxHistory["deliveries"]>) => {
    const page = await history.deliveries(...query);
    return { ...page, items: page.items.map((item) => ({ ...item, body: JSON.parse(item.body) })) };
  };
  const replay = async (which: Parameters<OutboxStore["replay"]>[0]) => {
    const replayed = await new OutboxStore(database).replay(which, signal);
    events.emit("queued");
    return { replayed };
  };

  const byState = pageQuery({ ...lane, state: deliverySchema.shape.state.optional() });
  app.get(
    "/deliveries",
    { schema: { tags, summary: "List deliveries", querystring: byState, response: listed } },
    ({ query }) => list(query, query),
  );

  app.get(
    "/dead-letters",
    { schema: { tags, summary: "List the deliveries given up on", querystring: pageQuery(lane), response: listed } },
    ({ query }) => list({ ...query, state: "dead" }, query),
  );

  app.post(
    "/dead-letters/replay",
    {
      schema: {
        tags,
        summary: "Queue dead letters again: all, or those of a sink or a stream",
        // A filter put here by mistake would be ignored, and everything replayed.
        querystring: z.strictObject({}),
        body: z.strictObject(lane),
        response,
      },
    },
    ({ body }) => replay(body),
  );

  app.post(
    "/dead-letters/:id/replay",
    { schema: { tags, summary: "Queue one dead letter again", params: numbered, response } },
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
    {
      schema: {
        tags,
        summary: "List the ranges that a sink missed because its backlog was full",
        querystring: pageQuery({}),
        response: { 200: pageOf(suspensionSchema) },
      },
    },
    ({ query }) => new SuspensionStore(context.database).list(query),
  );

  app.post(
    "/suspensions/:id/replay",
    {
      schema: {
        tags,
        summary: "Read a suspended range again, and queue its matches",
        params: numbered,
        response: { 200: replayedSchema.extend({ suspension: suspensionSchema }) },
      },
    },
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

export function alertRoutes(app: App, api: Api): void {
  const history = new OutboxHistory(api.daemon.context.database);
  messageRoutes(app, api, history);
  deliveryRoutes(app, api, history);
  suspensionRoutes(app, api);
}
