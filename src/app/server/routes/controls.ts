import { z } from "zod";
import { type Controlled, unknownWorker, WorkerControls } from "../../../store/workers/worker-controls.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import { RESOLUTIONS } from "../../../workers/windows/resolution.js";
import { endingLedger } from "../../engine/plan/change-steps.js";
import type { Api, App } from "../api.js";
import { controlledSchema } from "../schemas/controls.js";
import { idParams, MAX_PAGE, nameSchema, txHashSchema } from "../schemas/envelope.js";
import { windowSchema } from "../schemas/windows.js";
import { answers } from "./route-options.js";

const MAX_NAMED_WINDOWS = 1_000;

const orderBody = z.strictObject({
  by: z.string().optional().describe("Who gives the order"),
  reason: z.string().optional(),
});

const retryBody = z.strictObject({
  windows: z
    .array(z.string())
    .min(1, "must name a window. Leave it out to retry them all")
    .max(MAX_NAMED_WINDOWS, `may name at most ${MAX_NAMED_WINDOWS} windows`)
    .optional()
    .describe("Default: all that are owed or given up"),
});

const resolveBody = z
  .strictObject({
    windows: z
      .array(nameSchema)
      .min(1, "must name a window")
      .max(MAX_PAGE, `may name at most ${MAX_PAGE} windows`)
      .describe("All of them are resolved, or none"),
    as: z
      .enum(RESOLUTIONS)
      .describe("`settled`: they had their calls. `dropped`: they had none, and get none. `unsettled`: fire them"),
    tx: txHashSchema
      .toLowerCase()
      .optional()
      .describe("With `settled`: the transaction that made their calls, which no other window keeps"),
    terms: z
      .enum(["present", "original"])
      .optional()
      .describe("Whose call a held window gets, with `unsettled`. Default: that of the present terms"),
    state: windowSchema.shape.state.optional().describe("Refuses the order unless each is still in this state"),
    by: z.string().describe("Who decides, in 1 to 1,000 characters"),
    reason: z.string().describe("How they know, in 1 to 1,000 characters. It is kept with the windows"),
  })
  .refine(({ as, terms }) => as === "unsettled" || !terms, { path: ["terms"], error: "goes with as: unsettled" })
  .refine(({ as, tx }) => as === "settled" || !tx, { path: ["tx"], error: "goes with as: settled" });

export function controlRoutes(app: App, { daemon }: Api): void {
  const { database, clock, logger, events } = daemon.context;
  const { networks } = daemon;
  const route = <Body extends z.ZodType>(summary: string, body: Body) =>
    answers("workers", summary, controlledSchema, { params: idParams, body });

  const give = async (order: string, body: object, work: (controls: WorkerControls) => Promise<Controlled>) => {
    const operators = [...networks.values()].flatMap(({ workers }) => workers.submitter?.operator ?? []);
    const controlled = await work(new WorkerControls(database, operators));
    logger.warn({ workerId: controlled.workerId, order, ...body }, "A worker was given an order");
    // This replica need not wait for its next look at the store.
    events.emit("configOutdated");
    for (const { workers } of networks.values()) workers.runner.wake();
    return controlled;
  };

  app.post("/workers/:id/pause", route("Stop firing a worker", orderBody), ({ params, body }) =>
    give("pause", body, (controls) => controls.pause(params.id, { ...body, at: clock.date() })),
  );

  app.post("/workers/:id/resume", route("Fire a paused worker again", z.strictObject({})), ({ params }) =>
    give("resume", {}, (controls) => controls.resume(params.id)),
  );

  app.post("/workers/:id/retry", route("Try now what a worker owes or has given up", retryBody), ({ params, body }) =>
    give("retry", body, (controls) => controls.retry(params.id, body.windows)),
  );

  app.post("/workers/:id/resolve", route("Say whether windows are to be fired", resolveBody), ({ params, body }) => {
    const { windows, state, ...resolution } = body;
    return give("resolve", body, (controls) => controls.resolve(params.id, windows, resolution, state));
  });

  app.post("/workers/:id/end", route("End a worker at the tip", orderBody), async ({ params, body }) => {
    const record = await new SqlWorkerStore(database).record(params.id);
    if (!record) throw unknownWorker(params.id);
    const ledger = await endingLedger(record.network, { database, networks });
    return give("end", body, (controls) => controls.end(params.id, ledger, { ...body, at: clock.date() }));
  });

  app.post("/workers/:id/start", route("Start an ended worker again", z.strictObject({})), ({ params }) =>
    give("start", {}, (controls) => controls.start(params.id)),
  );
}
