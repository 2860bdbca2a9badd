import { z } from "zod";
import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { type Api, type App, currentDesiredState } from "../api.js";
import { notFound } from "../refusal.js";
import { idParams } from "../schemas/envelope.js";
import { breakerEventSchema, breakerSchema } from "../schemas/windows.js";
import { breakerView } from "../views/worker-view.js";
import { answers, lists } from "./route-options.js";

const TAG = "workers";

const reenableSchema = z.strictObject({
  reenabledBy: z.string().describe("Who takes the decision"),
  rationale: z.string().describe("Why the prices can be trusted again"),
});

export function breakerRoutes(app: App, { daemon }: Api): void {
  const { database, clock, logger } = daemon.context;
  const store = new SqlBreakerStore(database);
  const one = { params: idParams };

  /** A deleted worker's history stays readable. */
  const breakerOf = async (workerId: string) => {
    const stored = await store.get(workerId);
    const known = stored ?? (await currentDesiredState(daemon)).resources.workers.find(({ id }) => id === workerId);
    if (!known) throw notFound(`worker ${workerId}`);
    return breakerView(workerId, stored);
  };

  app.get("/workers/:id/breaker", answers(TAG, "Read a worker's breaker", breakerSchema, one), ({ params }) =>
    breakerOf(params.id),
  );

  app.get(
    "/workers/:id/breaker/history",
    lists(TAG, "List a breaker's trips and re-enablings", breakerEventSchema, {}, one),
    async ({ params, query }) => store.history((await breakerOf(params.id)).workerId, query),
  );

  app.post(
    "/workers/:id/breaker/reenable",
    answers(TAG, "Close an open breaker", breakerSchema, { ...one, body: reenableSchema }),
    async ({ params, body }) => {
      const { workerId } = await breakerOf(params.id);
      await store.reenable(workerId, { ...body, reenabledAtUnix: Math.floor(clock.date() / 1000) });
      logger.warn({ workerId, ...body }, "A breaker was re-enabled");
      return breakerOf(workerId);
    },
  );
}
