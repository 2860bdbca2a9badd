import { z } from "zod";
import { SqlVerdictStore } from "../../../store/verify/verdict-store.js";
import { WorkerHistory } from "../../../store/workers/record/worker-history.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import type { Daemon } from "../../engine/daemon.js";
import { type Api, type App, currentDesiredState } from "../api.js";
import { notFound, Refusal } from "../refusal.js";
import { filterSchema, idParams, MAX_PAGE } from "../schemas/envelope.js";
import { timelineEntrySchema, workerListSchema, workerSummarySchema } from "../schemas/workers.js";
import { troubleRank, workerConcerns } from "../views/worker-concerns.js";
import { timelineEntry, timelineOf, workerSummary } from "../views/worker-record.js";
import { workerViewer } from "../views/worker-view.js";
import { answers, lists } from "./route-options.js";

const TAG = "workers";
const MAX_RECENT = 50;

const listQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(MAX_PAGE).optional().describe("Default: all of them"),
  before: z
    .string()
    .regex(/^\d:[ -~]{1,200}$/, "must be the `next` of an earlier page")
    .optional()
    .describe("The `next` of the page before"),
  order: z
    .enum(["id", "trouble"])
    .optional()
    .describe("`trouble` puts the gravest concerns first. Default: by id in pages, and otherwise as declared"),
  search: z.string().max(200).optional().describe("Only those with this text in their id, in any case"),
  network: filterSchema.describe("Only those on this network"),
  trouble: z.enum(["any", "none"]).optional().describe("Only those that have a concern, or that have none"),
  recent: z.coerce
    .number()
    .int()
    .min(1)
    .max(MAX_RECENT)
    .optional()
    .describe("Adds this many of each one's newest windows. It needs a `limit`"),
});

async function recentOf({ context: { database } }: Daemon, workerId: string, limit: number) {
  const { items } = await new SqlVerdictStore(database).list({ workerId, limit });
  const windows = await new WorkerHistory(database).named(items.map(({ windowId }) => windowId));
  const byId = new Map(windows.map((window) => [window.windowId, window]));
  return items.map(({ windowId, status, reason }) => {
    const { state, settlement } = byId.get(windowId) ?? {};
    return { windowId, status, reason, state, closed: state === "settled" && !settlement };
  });
}

async function listWorkers(daemon: Daemon, query: z.output<typeof listQuery>) {
  const { limit, before, order, network, trouble, recent } = query;
  if (recent && !limit) throw new Refusal(400, "invalid_request", "recent: needs a limit");
  const search = query.search?.trim().toLowerCase() ?? "";
  const desired = await currentDesiredState(daemon);
  const concernsOf = workerConcerns(await daemon.concerns());
  const rowOf = (worker: Worker) => {
    const concerns = concernsOf(worker);
    return { worker, concern: concerns[0], key: `${order === "trouble" ? troubleRank(concerns) : 0}:${worker.id}` };
  };
  const rows = desired.listed.workers
    .filter((worker) => worker.network === (network ?? worker.network) && worker.id.toLowerCase().includes(search))
    .map(rowOf)
    .filter(({ concern }) => trouble === undefined || (trouble === "any") === (concern !== undefined));
  if (order || limit || before) rows.sort((a, b) => (a.key < b.key ? -1 : 1));

  const rest = rows.filter(({ key }) => key > (before ?? ""));
  const page = rest.slice(0, limit);
  const viewOf = await workerViewer(daemon, desired);
  const items = [];
  for (const { worker, concern } of page) {
    const view = viewOf(worker);
    const status = { ...view.status, concern, recent: recent ? await recentOf(daemon, worker.id, recent) : undefined };
    items.push({ ...view, status, readOnly: desired.storedBody({ kind: "workers", id: worker.id }) === undefined });
  }
  const next = rest.length > page.length ? page.at(-1)?.key : undefined;
  return { items, next, total: rows.length, troubled: rows.filter(({ concern }) => concern).length };
}

/** What is read of workers beyond what every kind of resource has. */
export function workerRoutes(app: App, { daemon }: Api): void {
  const { database } = daemon.context;
  const one = { params: idParams };

  app.get("/workers", answers(TAG, "List the workers", workerListSchema, { querystring: listQuery }), ({ query }) =>
    listWorkers(daemon, query),
  );

  app.get(
    "/workers/:id/summary",
    answers(TAG, "See a worker's concerns, last call, last and next try, and costs", workerSummarySchema, one),
    async ({ params }) => {
      const worker = (await currentDesiredState(daemon)).listed.workers.find(({ id }) => id === params.id);
      if (!worker) throw notFound(`worker ${params.id}`);
      return workerSummary(daemon, worker);
    },
  );

  const filters = { windowId: filterSchema.describe("Only this window, with why it was missed if it was") };
  app.get(
    "/workers/:id/timeline",
    lists(TAG, "List a worker's windows, each with its verdict, tries and cost", timelineEntrySchema, filters, one),
    async ({ params: { id: workerId }, query: { windowId, ...page } }) => {
      if (windowId !== undefined) {
        const entry = await timelineEntry(database, windowId);
        return { items: (entry.verdict ?? entry.window)?.workerId === workerId ? [entry] : [] };
      }
      const { items, next } = await new SqlVerdictStore(database).list({ workerId, ...page });
      return { items: await timelineOf(database, items), next };
    },
  );
}
