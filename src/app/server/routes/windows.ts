import { SqlBackstopStore } from "../../../store/backstop/backstop-store.js";
import { SqlVerdictStore } from "../../../store/verify/verdict-store.js";
import { WorkerHistory } from "../../../store/workers/record/worker-history.js";
import type { Api, App } from "../api.js";
import { filterSchema } from "../schemas/envelope.js";
import * as schemas from "../schemas/windows.js";
import { withCosts } from "../views/worker-record.js";
import { lists } from "./route-options.js";

const TAG = "windows";

export function windowRoutes(app: App, { daemon }: Api): void {
  const { database } = daemon.context;
  const history = new WorkerHistory(database);
  const verdicts = new SqlVerdictStore(database);

  app.get(
    "/windows",
    lists(TAG, "List the windows of the workers that are fired or backstopped here", schemas.windowSchema, {
      workerId: filterSchema,
      state: schemas.storedStateSchema.optional(),
    }),
    async ({ query }) => {
      const page = await history.windows({ ...query, states: query.state && [query.state] });
      const items = [];
      // One at a time, to leave the store's connections to the workers.
      for (const window of await withCosts(database, page.items))
        items.push({ ...window, verdict: await verdicts.get(window.windowId) });
      return { ...page, items };
    },
  );

  app.get(
    "/submissions",
    lists(TAG, "List the transactions that were signed here", schemas.submissionSchema, {
      workerId: filterSchema,
      windowId: filterSchema,
    }),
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
    lists(TAG, "List window verdicts", schemas.verdictSchema, {
      workerId: filterSchema,
      network: filterSchema,
      operator: filterSchema,
      status,
    }),
    ({ query }) => verdicts.list(query),
  );

  app.get(
    "/interventions",
    lists("backstops", "List the calls that backstops made", schemas.interventionSchema, {
      workerId: filterSchema,
      subscriptionId: filterSchema,
    }),
    ({ query }) => new SqlBackstopStore(database).interventions(query),
  );
}
