import assert from "node:assert/strict";
import { DownloadCount } from "../support/download-count.js";
import { stallRow } from "../support/keeper-rows.js";
import { type KeeperStage, stageKeeper } from "../support/keeper-stage.js";
import { type Row, short, whole } from "../support/row.js";
import { bytesCommitted } from "../support/store-writes.js";

const [FEW, MANY] = [100, 10_000];
const EVENTS_A_CALL = 100;
/** A whole number of the 12 ledgers between a refused window's simulations. */
const LEDGERS = 24;
const SETTLING_LEDGERS = 8;
const BOUND_LEDGERS = 4;
const GRACE_LEDGERS = 2 * SETTLING_LEDGERS + LEDGERS;
/** Long enough for work that makes no request to end within its own ledger. */
const CALM_MS = 250;

type Daemon = Awaited<ReturnType<KeeperStage["start"]>>;

async function quietLedger({ node, store }: KeeperStage, daemon: Daemon) {
  const before = await daemon.usageSoFar();
  node.downloads = new DownloadCount();
  const written = await bytesCommitted(store, () => node.advance(LEDGERS, CALM_MS));
  const after = await daemon.usageSoFar();
  const cpuMs = (1000 * (after.cpuSeconds - before.cpuSeconds)) / LEDGERS;
  return {
    before,
    after,
    cpuMs,
    writtenKb: written / 1000 / LEDGERS,
    downloadedMb: node.downloads.bytes / 1e6 / LEDGERS,
  };
}

/** One ledger's events open the windows, and the contract refuses every call. */
async function owe(windows: number, job: unknown) {
  const stage = await stageKeeper();
  const { sandbox, node, contractId } = stage;
  const trigger = { kind: "event", contractId, eventTopic: "ordered" };
  const terms = { latencyBoundLedgers: BOUND_LEDGERS, graceLedgers: GRACE_LEDGERS };
  const workers = [stage.worker(0, { functionName: "refuse", args: { job }, trigger, ...terms })];
  const daemon = await stage.start({ workers });
  await node.advance(2);
  for (let first = 0; first < windows; first += EVENTS_A_CALL) {
    await sandbox.invoke(sandbox.createAccount(), contractId, "order", [first, EVENTS_A_CALL]);
  }
  await node.advance(BOUND_LEDGERS + SETTLING_LEDGERS, 2 * CALM_MS);
  const pending = await quietLedger(stage, daemon);
  const notices = async () =>
    (await daemon.get<{ items: { data: { misses: number } }[] }>("/v1/notices?type=worker.missed")).items;
  assert.deepEqual(await notices(), [], "Their grace has ended too soon");

  await node.advance(3 * SETTLING_LEDGERS, CALM_MS);
  const missed = await quietLedger(stage, daemon);
  const misses = (await notices()).map(({ data }) => data.misses);
  await daemon.stop();

  const restarted = await stage.start({ workers });
  await node.advance(SETTLING_LEDGERS, 2 * CALM_MS);
  const { status } = await restarted.get<{ status: { owed: number } }>("/v1/workers/worker-0");
  assert.equal(status.owed, windows);
  const restart = await restarted.stop();
  await stage.stop();
  const phases = {
    opening: pending.before,
    pending: pending.after,
    "end of grace": missed.before,
    missed: missed.after,
    restart,
  };
  return { pending, missed, misses, phases };
}

type Cost = Awaited<ReturnType<typeof quietLedger>>;

function costRow(state: string, many: Cost, few: Cost): Row {
  const describe = ({ cpuMs, writtenKb, downloadedMb }: Cost) =>
    `${short(cpuMs)} ms of CPU, ${short(writtenKb)} kB written, ${short(downloadedMb)} MB downloaded`;
  const [cpu, written] = [many.cpuMs / few.cpuMs, many.writtenKb / few.writtenKb];
  return {
    work: `A quiet ledger with ${whole(MANY)} windows ${state}`,
    figure: `${short(cpu)} times the CPU, ${short(written)} times the writes: ${describe(many)}`,
    baseline: `with ${FEW}: ${describe(few)}`,
    target: { text: "at most 2 times", met: cpu <= 2 && written <= 2 },
  };
}

export async function* measure(): AsyncGenerator<Row> {
  const kinds = { "that share their arguments": 0, "with their own arguments": { expr: "event.args.job" } };
  for (const [kind, job] of Object.entries(kinds)) {
    const [few, many] = [await owe(FEW, job), await owe(MANY, job)];
    yield costRow(`${kind}, refused and still pending`, many.pending, few.pending);
    yield costRow(`${kind}, refused past grace`, many.missed, few.missed);
    yield {
      work: "The end of their grace",
      figure: `worker.missed notices: ${many.misses.length}, of ${many.misses.map(whole).join(" and ")} misses`,
      target: { text: "one notice", met: many.misses.length === 1 && many.misses[0] === MANY },
    };
    yield stallRow(`${whole(MANY)} windows ${kind}`, many.phases);
  }
}
