import assert from "node:assert/strict";
import { whole } from "../support/row.js";
import { fillAlerts, fillVerdicts, fillWindows } from "../support/stored-rows.js";
import { atTwoSizes, measured, timed } from "../support/two-sizes.js";

/** Every combination of the filters, each absent or with one of its values. */
function queriesOf(filters: Record<string, string[]>): string[] {
  return Object.entries(filters).reduce(
    (queries, [name, values]) => queries.flatMap((query) => [query, ...values.map((one) => `${query}&${name}=${one}`)]),
    ["limit=200"],
  );
}

/** The values include ones that no row has, and common ones that no row has together. */
function routesFor(operator: string): string[] {
  const network = ["local", "none"];
  const workerId = ["worker-0", "worker-1", "none"];
  const lists = {
    matches: { monitor: ["monitor-1", "none"], network },
    notices: { workerId: ["none"], network, type: ["monitor.match", "worker.missed"] },
    deliveries: { state: ["delivered", "dead", "pending"], stream: ["monitor-1", "none"], sink: ["even", "odd"] },
    verdicts: { status: ["fired", "missed", "pending"], workerId, network, operator: [operator, "none"] },
    windows: { state: ["settled", "lapsed", "owed"], workerId },
  };
  const filtered = Object.entries(lists).flatMap(([list, filters]) =>
    queriesOf(filters).map((query) => `/v1/${list}?${query}`),
  );
  return [...filtered, "/v1/status", "/metrics"];
}

export const measure = () =>
  atTwoSizes(
    1_000_000,
    (rows) => `Every filter of the lists, with ${whole(rows)} each of alerts, verdicts and windows`,
    async (rows, store, { sandbox, worker, start }) => {
      const { operator } = worker(0, {});
      const state = "case i % 2 when 0 then 'delivered' else 'dead' end";
      const sink = "case i % 2 when 0 then 'even' else 'odd' end";
      await fillAlerts(store, rows, { state, sink, fromMs: Date.now() - rows });
      await fillVerdicts(store, rows, operator, sandbox.latest.closeTime);
      await fillWindows(store, rows);
      const daemon = await start({ store: store.location });
      const times: { route: string; seconds: number }[] = [];
      const { usage } = await measured(daemon, async () => {
        for (const route of routesFor(operator)) {
          const { result, seconds } = await timed(() => daemon.text(route));
          if (route.includes("=none")) assert.deepEqual(JSON.parse(result).items, []);
          times.push({ route, seconds });
        }
      });
      const [slowest, ...rest] = times.sort((a, b) => b.seconds - a.seconds);
      const median = `the median of ${times.length} takes ${whole(1000 * rest[rest.length >> 1]!.seconds)} ms`;
      return { seconds: slowest!.seconds, daemon: usage, detail: `for ${slowest!.route}; ${median}` };
    },
  );
