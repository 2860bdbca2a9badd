import { z } from "zod";
import { SinkHealthStore } from "../../../store/notify/sink-health-store.js";
import { type Api, type App, currentDesiredState } from "../api.js";
import { notFound } from "../refusal.js";
import { idParams } from "../schemas/envelope.js";

const retriedSchema = z.object({ pending: z.int().describe("How many alerts wait for the sink") });

export function sinkRetryRoute(app: App, { daemon }: Api): void {
  const { database, events } = daemon.context;
  const summary = "Try a held or failing sink at once";
  app.post(
    "/sinks/:id/retry",
    { schema: { tags: ["alerts"], summary, params: idParams, response: { 200: retriedSchema } } },
    async ({ params: { id } }) => {
      const { resources } = await currentDesiredState(daemon);
      if (!Object.hasOwn(resources.sinks, id)) throw notFound(`sink ${id}`);
      const pending = await new SinkHealthStore(database).retry(id);
      events.emit("queued");
      return { pending };
    },
  );
}
