import { SqlBackstopStore } from "../../../store/backstop/backstop-store.js";
import { SqlVerdictStore } from "../../../store/verify/verdict-store.js";
import { WorkerHistory } from "../../../store/workers/worker-history.js";
import type { Api, App } from "../api.js";
import { nameSchema, pageOf, pageQuery } from "../schemas/envelope.js";
import * as schemas from "../schemas/windows.js";

const tags = ["windows"];
const filter = nameSchema.optional();

export function windowRoutes(app: App, { daemon }: Api): void {
  const { database } = daemon.context;
  const history = new WorkerHistory(database);
  const verdicts = new SqlVerdictStore(database);

  app.get(
    "/windows",
    {
      schema: {
        tags,
        summary: "List the windows of the workers that are fired or backstopped here",
        querystring: pageQuery({ workerId: filter, state: schemas.storedStateSchema.optional() }),
        response: { 200: pageOf(schemas.windowSchema) },
      },
    },
    async ({ query }) => {
      const page = await history.windows({ ...query, states: query.state && [query.state] });
      const items = [];
      // One at a time, to leave the store's connections to the workers.
      for (const window of page.items) items.push({ ...window, verdict: await verdicts.get(window.windowId) });
      return { ...page, items };
    },
  );

  app.get(
    "/submissions",
    {
      schema: {
        tags,
        summary: "List the transactions that were signed here",
        querystring: pageQuery({ workerId: filter, windowId: filter }),
        response: { 200: pageOf(schemas.submissionSchema) },
      },
    },
    async ({ query }) => {
      const page = await history.submissions(query);
      const items = [];
      for (const submission of page.items) {
        const { ledger, windowId } = submission;
        const window = ledger === undefined ? undefined : await history.window(windowId);
        items.push({ ...submission, latencyLedgers: ledger && window && ledger - window.conditionLedger });
      }
      return { ...page, items };
    },
  );

  const status = schemas.verdictStatusSchema.optional();
  app.get(
    "/verdicts",
    {
      schema: {
        tags,
        summary: "List window verdicts",
        querystring: pageQuery({ workerId: filter, network: filter, operator: filter, status }),
        response: { 200: pageOf(schemas.verdictSchema) },
      },
    },
    ({ query }) => verdicts.list(query),
  );

  app.get(
    "/interventions",
    {
      schema: {
        tags: ["backstops"],
        summary: "List the calls that backstops made",
        querystring: pageQuery({ workerId: filter, subscriptionId: filter }),
        response: { 200: pageOf(schemas.interventionSchema) },
      },
    },
    ({ query }) => new SqlBackstopStore(database).interventions(query),
  );
}
