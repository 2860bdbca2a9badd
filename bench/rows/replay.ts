import assert from "node:assert/strict";
import { signedWebhook } from "../support/daemon.js";
import { serve } from "../support/loopback.js";
import { runCommand } from "../support/processes.js";
import { short, whole } from "../support/row.js";
import { fillAlerts } from "../support/stored-rows.js";
import { atTwoSizes, measured } from "../support/two-sizes.js";

export const measure = () =>
  atTwoSizes(
    1_000_000,
    (letters) => `Replaying ${whole(letters)} dead letters, then discarding them`,
    async (letters, store, { start }) => {
      // The receiver never answers, so what is queued again stays pending.
      const receiver = await serve(() => new Promise(() => {}));
      await fillAlerts(store, letters, { state: "'dead'", fromMs: Date.now() - letters });
      const daemon = await start({ store: store.location, sinks: { hook: signedWebhook(receiver.url) } });
      const { result, seconds, usage } = await measured(daemon, () => daemon.text("/v1/dead-letters/replay", {}));
      assert.equal(JSON.parse(result).replayed, letters);
      const discard = ["deliveries", "discard", "--config", daemon.configPath, "--state", "pending", "--all"];
      const command = await runCommand(discard);
      assert.equal(await store.count("deliveries"), 0);
      receiver.stop();
      return { seconds, daemon: usage, command, detail: `discarding takes ${short(command.wallSeconds)} s` };
    },
  );
