import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { interval } from "../support/keeper-stage.js";
import { runCommand } from "../support/processes.js";
import { whole } from "../support/row.js";
import { fillVerdicts, VERDICT_WORKERS } from "../support/stored-rows.js";
import { atTwoSizes, measured } from "../support/two-sizes.js";

const DAY_SECONDS = 86_400;

interface Scorecard {
  score: { score: number; samples: number; components: { misses: number } };
}

export const measure = () =>
  atTwoSizes(
    500_000,
    (verdicts) => `Scores over ${whole(verdicts)} verdicts`,
    async (verdicts, store, { sandbox, worker, start }) => {
      const now = sandbox.latest.closeTime;
      const trigger = interval(DAY_SECONDS, now + DAY_SECONDS);
      const workers = Array.from({ length: VERDICT_WORKERS }, (_, job) => worker(job, { trigger }));
      await fillVerdicts(store, verdicts, workers[0]!.operator, now);
      const daemon = await start({ store: store.location, workers });
      const { result, seconds, usage } = await measured(daemon, () => daemon.get<{ items: Scorecard[] }>("/v1/scores"));
      const { score, samples, components } = result.items[0]!.score;
      assert.deepEqual([samples, components.misses], [verdicts, Math.floor(verdicts / 50)]);

      // The command takes the time and the last ledger of its score from a checkpoint.
      const book = { through: { sequence: sandbox.latest.sequence, closeTime: now } };
      const checkpoint = JSON.stringify({ checkpoint: { workerId: "any", book } });
      await store.run(`insert into window_checkpoints values ('any', 'local', 1, ${now * 1000}, '${checkpoint}')`);
      const command = await runCommand(["score", "--config", daemon.configPath, "--format", "csv"]);
      assert.match(readFileSync(command.output, "utf8"), new RegExp(`,scored,${score},`));
      return { seconds, daemon: usage, command };
    },
  );
