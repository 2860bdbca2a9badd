import { z } from "zod";
import { ReplayStore } from "../../../store/watch/replay-store.js";
import { giveUp } from "../../engine/replays/give-up.js";
import { requestReplay } from "../../engine/replays/request-replay.js";
import { type Api, type App, currentDesiredState, networkNamed, whileAwaited } from "../api.js";
import { notFound } from "../refusal.js";
import { digitsSchema, idParams } from "../schemas/envelope.js";
import { replayRequestSchema, replaySchema } from "../schemas/replays.js";
import { answers, lists } from "./route-options.js";

const TAG = "monitors";
const numbered = { params: z.object({ id: digitsSchema }) };

export function replayRoutes(app: App, { daemon }: Api): void {
  const { database, events } = daemon.context;
  const store = new ReplayStore(database);
  const show = async (id: string) => (await store.get(Number(id))) ?? Promise.reject(notFound(`replay ${id}`));

  const summary = "Read a range of ledgers again for a monitor, and send its matches";
  const request = { params: idParams, body: replayRequestSchema };
  app.post(
    "/monitors/:id/replay",
    { schema: { tags: [TAG], summary, ...request, response: { 202: replaySchema } } },
    async ({ params, body }, reply) => {
      const { resources } = await currentDesiredState(daemon);
      const monitor = resources.monitors.find(({ id }) => id === params.id);
      if (!monitor) throw notFound(`monitor ${params.id}`);
      const { context } = networkNamed(daemon, monitor.network);
      const replay = await requestReplay({ ...context, signal: whileAwaited(reply) }, monitor, body);
      events.emit("replayRequested");
      return reply.code(202).header("location", `/v1/replays/${replay.id}`).send(replay);
    },
  );

  app.get("/replays", lists(TAG, "List replays and look-backs", replaySchema, {}), ({ query }) => store.list(query));

  app.get("/replays/:id", answers(TAG, "Read a replay", replaySchema, numbered), ({ params }) => show(params.id));

  const givenUp = replaySchema.extend({ skipped: z.object({ from: z.int(), to: z.int() }).optional() });
  const giving = answers(TAG, "Cancel a replay, or move a look-back past its old ledgers", givenUp, numbered);
  app.delete("/replays/:id", giving, async ({ params: { id } }) => {
    const replay = await giveUp(database, Number(id));
    events.emit("replayRequested");
    return replay ?? Promise.reject(notFound(`replay ${id}`));
  });
}
