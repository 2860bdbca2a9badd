import assert from "node:assert/strict";
import { signedWebhook } from "../support/daemon.js";
import { receive, until } from "../support/loopback.js";
import { whole } from "../support/row.js";
import { atTwoSizes, measured } from "../support/two-sizes.js";

const MONITORS = 600;
const EVENTS_A_CALL = 100;

export const measure = () =>
  atTwoSizes(
    1_900,
    (events) => `${MONITORS} monitors match the same ${whole(events)} events (${whole(MONITORS * events)} alerts)`,
    async (events, store, { sandbox, contractId, start }) => {
      let delivered = 0;
      const receiver = await receive(() => delivered++);
      const monitors = Array.from({ length: MONITORS }, (_, index) => ({
        id: `monitor-${index}`,
        network: "local",
        select: { addresses: [contractId], events: ["ordered"] },
        notify: ["hook"],
      }));
      const daemon = await start({ store: store.location, sinks: { hook: signedWebhook(receiver.url) }, monitors });
      for (let first = 0; first < events; first += EVENTS_A_CALL) {
        const count = Math.min(EVENTS_A_CALL, events - first);
        await sandbox.invoke(sandbox.createAccount(), contractId, "order", [first, count]);
      }
      const { seconds, usage } = await measured(daemon, async () => {
        await sandbox.closeLedgers(1);
        await until("the first delivery", () => delivered > 0, 100, 30);
      });
      receiver.stop();
      assert.equal(await store.count("deliveries"), MONITORS * events);
      return { seconds, daemon: usage };
    },
  );
