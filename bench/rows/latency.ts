import { setTimeout as sleep } from "node:timers/promises";
import { type Sandbox, startSandbox } from "../../dist/sandbox/index.js";
import { networkOf, signedWebhook, startDaemon } from "../support/daemon.js";
import { receive, until } from "../support/loopback.js";
import { percentile, type Row, short, whole } from "../support/row.js";

// One daemon follows several networks, each with its own jitter, to get enough samples in a minute and a half.
const STEADY_NETWORKS = 6;
const LEARNING_LEDGERS = 3;
const STEADY = Array<number>(13).fill(5_000);
const SHRINKING = Array<number>(26).fill(2_500);
const JITTER = 0.1;

const arrivals = new Map<string, number>();

/** Closes ledgers with one payment each: first those from which the daemon learns a 5 s interval, then `intervals`. */
async function drive(sandbox: Sandbox, intervals: number[]) {
  const [payer, payee] = [sandbox.createAccount(), sandbox.createAccount()];
  const tipPolls = () => sandbox.node.count("getHealth") + sandbox.node.count("getLatestLedger");
  const closes: { hash: string; at: number; polls: number }[] = [];
  await sleep(Math.random() * 2_000);
  for (const interval of [0, ...Array<number>(LEARNING_LEDGERS).fill(5_000), ...intervals]) {
    const hash = await sandbox.pay(payer, payee.publicKey(), 100n);
    await sleep(interval * (1 + JITTER * (2 * Math.random() - 1)));
    await sandbox.closeLedger();
    closes.push({ hash, at: performance.now(), polls: tipPolls() });
  }
  await until("every webhook", () => closes.every(({ hash }) => arrivals.has(hash)));
  return closes.slice(LEARNING_LEDGERS + 1).map(({ hash, at, polls }, index) => ({
    delayMs: arrivals.get(hash)! - at,
    polls: polls - closes[LEARNING_LEDGERS + index]!.polls,
  }));
}

function summarize(ledgers: { delayMs: number; polls: number }[]) {
  const delays = ledgers.map(({ delayMs }) => delayMs);
  const [median, p95, most] = [percentile(delays, 0.5), percentile(delays, 0.95), percentile(delays, 1)];
  const polls = ledgers.reduce((sum, ledger) => sum + ledger.polls, 0) / ledgers.length;
  const figure = `p95 ${whole(p95)} ms (median ${whole(median)}, slowest ${whole(most)}), ${short(polls)} polls a ledger`;
  return { figure, met: p95 < 300 && polls <= 8 };
}

export async function* measure(): AsyncGenerator<Row> {
  const plans = [SHRINKING, ...Array<number[]>(STEADY_NETWORKS).fill(STEADY)];
  const sandboxes = await Promise.all(plans.map(() => startSandbox()));
  const receiver = await receive((body) => arrivals.set(JSON.parse(body).data.occurrence.tx.hash, performance.now()));
  const networks = Object.fromEntries(sandboxes.map((sandbox, index) => [`local-${index}`, networkOf(sandbox)]));
  const select = { events: ["transfer"] };
  const monitors = Object.keys(networks).map((network) => ({ id: network, network, select, notify: ["hook"] }));
  const daemon = await startDaemon({ networks, sinks: { hook: signedWebhook(receiver.url) }, monitors });
  const [shrinking = [], ...steady] = await Promise.all(
    sandboxes.map((sandbox, index) => drive(sandbox, plans[index]!)),
  );
  await daemon.stop();
  receiver.stop();
  await Promise.all(sandboxes.map((sandbox) => sandbox.stop()));

  const { figure, met } = summarize(steady.flat());
  yield {
    work: `From a ledger on the node to its webhook (${steady.flat().length} ledgers, 4.5 to 5.5 s apart)`,
    figure,
    target: { text: "p95 under 300 ms, at most 8 polls", met },
  };
  const settled = shrinking.slice(shrinking.length / 2);
  yield {
    work: `The same, from ${settled.length} ledgers after the interval halves`,
    figure: summarize(settled).figure,
  };
}
