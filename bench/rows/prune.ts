import assert from "node:assert/strict";
import { until } from "../support/loopback.js";
import { whole } from "../support/row.js";
import { fillAlerts } from "../support/stored-rows.js";
import { atTwoSizes, timed } from "../support/two-sizes.js";

const MONTH_MS = 30 * 86_400_000;

export const measure = () =>
  atTwoSizes(
    2_000_000,
    (alerts) => `Pruning ${whole(alerts)} alerts`,
    async (alerts, store, { start }) => {
      // The dead letters stay, so pruning has to step over them.
      const state = "case i % 1000 when 1 then 'dead' else 'delivered' end";
      await fillAlerts(store, alerts, { state, fromMs: Date.now() - MONTH_MS });
      const daemon = await start({ store: store.location });
      const isPruned = async () =>
        (await daemon.get<{ items: unknown[] }>("/v1/deliveries?state=delivered&limit=1")).items.length === 0;
      const { seconds } = await timed(() => until("the alerts to be pruned", isPruned, 500, 30));
      const usage = await daemon.stop();
      assert.equal(await store.count("messages"), Math.ceil(alerts / 1000));
      return { seconds, daemon: usage };
    },
  );
