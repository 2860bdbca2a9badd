import { stallRow } from "../support/keeper-rows.js";
import { interval, stageKeeper } from "../support/keeper-stage.js";
import { until } from "../support/loopback.js";
import { type Row, short, whole } from "../support/row.js";

const LEDGERS_DOWN = 120_960;
const METHODS = ["getTransactions", "getLedgers", "getEvents"];

export async function* measure(): AsyncGenerator<Row> {
  const stage = await stageKeeper({ channels: 1, quiet: true });
  const { sandbox } = stage;
  const workers = [stage.worker(0, { trigger: interval(60, sandbox.latest.closeTime + 60) })];
  await (await stage.start({ workers })).stop();
  await sandbox.closeLedgers(LEDGERS_DOWN);

  const methods: string[] = [];
  let firstCall: { requests: string[]; seconds: number } | undefined;
  const startedAt = performance.now();
  sandbox.node.faults.onRequest = ({ method }) => {
    if (method !== "sendTransaction") methods.push(method);
    else firstCall ??= { requests: [...methods], seconds: (performance.now() - startedAt) / 1000 };
  };
  const daemon = await stage.start({ workers });
  await until("the first call", () => firstCall !== undefined);
  const usage = await daemon.stop();
  await stage.stop();

  const { requests, seconds } = firstCall!;
  const reads = METHODS.map((name) => `${whole(requests.filter((method) => method === name).length)} ${name}`);
  yield {
    work: `A one-minute worker after ${whole(LEDGERS_DOWN)} empty ledgers down, until its first call`,
    figure: `${whole(requests.length)} requests (${reads.join(", ")}) in ${short(seconds)} s`,
    baseline: `${whole(LEDGERS_DOWN / 12)} windows are owed`,
  };
  yield stallRow("the same", { throughout: usage });
}
