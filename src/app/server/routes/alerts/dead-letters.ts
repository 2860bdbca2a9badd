import { z } from "zod";
import { backlogsBy, NO_BACKLOG } from "../../../../store/notify/outbox-counts.js";
import { OutboxHistory } from "../../../../store/notify/outbox-history.js";
import { OutboxStore } from "../../../../store/notify/outbox-store.js";
import { goneSinks, replayDeadLetters } from "../../../engine/sinks/dead-letters.js";
import { type Api, type App, currentDesiredState } from "../../api.js";
import { wordedMatch } from "../../message-view.js";
import { notFound } from "../../refusal.js";
import { backlogSchema, deliverySchema, discardedSchema, replayedSchema } from "../../schemas/alerts.js";
import { digitsSchema, filterSchema, listOf } from "../../schemas/envelope.js";
import { answers, lists } from "../route-options.js";

const TAG = "alerts";
const lane = {
  sink: filterSchema.describe("A sink's id"),
  stream: filterSchema.describe("A monitor's id, worker:<id>, network:<id> or daemon:sinks"),
};
const numbered = { params: z.object({ id: digitsSchema.describe("The delivery's `id`") }) };
/** A filter put in the URL by mistake would be ignored, and everything taken. */
const noQuery = { querystring: z.strictObject({}) };

function listRoutes(app: App, { daemon }: Api): void {
  const { database } = daemon.context;
  const history = new OutboxHistory(database);
  const list = async (...query: Parameters<OutboxHistory["deliveries"]>) => {
    const page = await history.deliveries(...query);
    await daemon.sinks.learnDecimals(page.items);
    const items = page.items.map((item) => {
      const body = JSON.parse(item.body);
      return { ...item, body, summary: body.data.occurrence && wordedMatch(daemon, item.network, body.data).summary };
    });
    return { ...page, items };
  };

  const byState = { ...lane, state: deliverySchema.shape.state.optional() };
  app.get("/deliveries", lists(TAG, "List deliveries", deliverySchema, byState), ({ query }) => list(query, query));

  app.get("/dead-letters", lists(TAG, "List the deliveries given up on", deliverySchema, lane), ({ query }) =>
    list({ ...query, state: "dead" }, query),
  );

  const backlogs = answers(TAG, "List each sink's undelivered alerts and its last error", listOf(backlogSchema));
  app.get("/backlogs", backlogs, async () => {
    const { sinks } = (await currentDesiredState(daemon)).resources;
    const [isGone, counts] = [await goneSinks(database, sinks), await backlogsBy(database, "sink")];
    const items = [];
    for (const sink of [...new Set([...Object.keys(sinks), ...counts.keys()])].sort()) {
      const lastError = counts.has(sink) ? await history.lastError(sink) : undefined;
      items.push({ sink, ...(counts.get(sink) ?? NO_BACKLOG), gone: isGone(sink), lastError });
    }
    return { items };
  });
}

function replayRoutes(app: App, { daemon }: Api): void {
  const replay = async (which: Parameters<typeof replayDeadLetters>[1]) => {
    const { sinks } = (await currentDesiredState(daemon)).resources;
    const { replayed, skipped } = await replayDeadLetters(daemon.context, which, sinks);
    daemon.context.events.emit("queued");
    return { replayed, ...(skipped > 0 && { skipped }) };
  };
  const skipped = z.int().optional().describe("How many stay dead because their sink is gone. Absent if none");

  app.post(
    "/dead-letters/replay",
    answers(TAG, "Queue dead letters again: all, or those of a sink or a stream", replayedSchema.extend({ skipped }), {
      ...noQuery,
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

function discardRoutes(app: App, { daemon }: Api): void {
  const outbox = new OutboxStore(daemon.context.database);
  const body = z
    .strictObject({ ...lane, all: z.literal(true).optional().describe("Needed if there is no `sink` or `stream`") })
    .refine(({ sink, stream, all }) => all ?? sink ?? stream, "Choose what to discard: sink, stream or all");

  app.post(
    "/dead-letters/discard",
    answers(TAG, "Drop dead letters for good: all, or those of a sink or a stream", discardedSchema, {
      ...noQuery,
      body,
    }),
    async ({ body: { sink, stream } }) => ({ discarded: await outbox.discard("dead", { sink, stream }) }),
  );

  app.post(
    "/dead-letters/:id/discard",
    answers(TAG, "Drop one dead letter for good", discardedSchema, numbered),
    async ({ params }) => {
      const discarded = await outbox.discard("dead", { id: Number(params.id) });
      if (discarded === 0) throw notFound(`dead letter ${params.id}`);
      return { discarded };
    },
  );
}

export function deadLetterRoutes(app: App, api: Api): void {
  listRoutes(app, api);
  replayRoutes(app, api);
  discardRoutes(app, api);
}
