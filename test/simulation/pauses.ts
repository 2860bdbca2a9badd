import { isDeepStrictEqual } from "node:util";
import type { Database } from "../../src/store/database/database.js";
import { WorkerControls } from "../../src/store/workers/worker-controls.js";
import type { Finding } from "../chaos/audit/terms.js";
import { ledgersPass, type Script, type World } from "../chaos/cast/world.js";

/** A person who pauses workers, and sees to it that the journal gains nothing for them meanwhile, not even a higher bid. */
export class Pauses {
  readonly paused = new Set<string>();
  readonly findings: Finding[] = [];
  private readonly controls: WorkerControls;

  constructor(
    private readonly world: World,
    database: Database,
  ) {
    this.controls = new WorkerControls(database, [world.terms.operator]);
  }

  async *pause(workerIds: readonly string[], ledgers: number): Script {
    const { rows, sandbox } = this.world;
    const journal = (id: string) => rows(`select attempts from submissions where worker_id = '${id}' order by seq`);
    const { sequence, closeTime } = sandbox.latest;
    const before = new Map();
    for (const workerId of workerIds) {
      await this.controls.pause(workerId, { at: closeTime * 1000, by: "script" });
      this.paused.add(workerId);
      before.set(workerId, await journal(workerId));
    }
    yield* ledgersPass(ledgers);
    for (const workerId of workerIds) {
      if (!isDeepStrictEqual(await journal(workerId), before.get(workerId))) {
        this.findings.push({ kind: "journalled while paused", detail: `${workerId}, paused in ${sequence}` });
      }
      await this.controls.resume(workerId);
      this.paused.delete(workerId);
    }
  }
}
