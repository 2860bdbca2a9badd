import assert from "node:assert/strict";
import { runCommand } from "../support/processes.js";
import { short, whole } from "../support/row.js";
import { fillAlerts } from "../support/stored-rows.js";
import { atTwoSizes, measured } from "../support/two-sizes.js";

export const measure = () =>
  atTwoSizes(
    1_000_000,
    (letters) => `Replaying ${whole(letters)} dead letters, then discarding them`,
    async (letters, store, { start }) => {
      // The daemon has no such sink, so what is queued again stays pending.
      await fillAlerts(store, letters, { state: "'dead'", fromMs: Date.now() - letters });
      const daemon = await start({ store: store.location });
      const { result, seconds, usage } = await measured(daemon, () => daemon.text("/v1/dead-letters/replay", {}));
      assert.deepEqual(JSON.parse(result), { replayed: letters });
      const discard = ["deliveries", "discard", "--config", daemon.configPath, "--state", "pending", "--all"];
      const command = await runCommand(discard);
      assert.equal(await store.count("deliveries"), 0);
      return { seconds, daemon: usage, command, detail: `discarding takes ${short(command.wallSeconds)} s` };
    },
  );
