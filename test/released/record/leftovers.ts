// Two tables have rows only while work is under way, or after a process died in the middle of it.

import { once } from "node:events";
import type pg from "pg";
import type { Sandbox } from "../../../src/sandbox/index.js";
import { until } from "../../chaos/until.js";
import type { Release } from "./release.js";
import type { Operation } from "./story.js";

const LIMIT_MS = 30_000;

async function waitFor(what: string, look: () => unknown) {
  if (!(await until(look, LIMIT_MS))) throw new Error(`Waited in vain for ${what}`);
}

const hasRows = async (store: pg.Client, table: string) => (await store.query(`select from ${table}`)).rowCount;

/**
 * After a failure of the store, a daemon writes a probe and deletes it. A rule that swallows the deletion stands in
 * for a crash between the two. The probe is 64 kB of random padding, of which only the start is kept.
 */
export async function leaveWriteProbe(daemon: Operation, store: pg.Client) {
  const isFailing = () => daemon.problems().some((problem) => problem.startsWith("store:"));
  await store.query("create rule crash as on delete to write_probes do instead nothing");
  await store.query("alter table resources rename to hidden");
  await waitFor("the store to fail", isFailing);
  await store.query("alter table hidden rename to resources");
  await waitFor("a probe", async () => !isFailing() && (await hasRows(store, "write_probes")));
  await store.query("drop rule crash on write_probes");
  await store.query("update write_probes set padding = left(padding, 32)");
}

/** Kills a machine of a distributed backfill in the job that starts at `job`, for which its node never answers. */
export async function leaveBackfillMachine(
  { release, sandbox }: { release: Release; sandbox: Sandbox },
  store: pg.Client,
  { args, job }: { args: string[]; job: number },
) {
  const node = await sandbox.addNode({
    onRequest: ({ params }: any) => ({ hang: [job - 1, job].includes(params?.startLedger) }),
  });
  const machine = release.start(["backfill", "--rpc", node.url, ...args]);
  const exited = once(machine, "exit");
  try {
    await waitFor(
      "a finished job and a lease",
      async () => (await hasRows(store, "backfill_checkpoints where run <> ''")) && hasRows(store, "backfill_machines"),
    );
  } finally {
    machine.kill("SIGKILL");
    await exited;
  }
}
