import assert from "node:assert/strict";
import { Keypair } from "@stellar/stellar-sdk";
import type { ConfigInput } from "../../dist/app/config/config-schema.js";
import { emitter, type Sandbox, startSandbox } from "../../dist/sandbox/index.js";
import { scan } from "../../dist/watch/scan/scan.js";
import { CYCLE, ORIGINALS } from "../support/mainnet-store.js";
import { meteredDaemon, type Use } from "../support/metered-daemon.js";
import { type Row, short, whole } from "../support/row.js";
import { LEDGER_MS, stageWorkers } from "../support/time-workers.js";

type Monitor = Pick<NonNullable<ConfigInput["monitors"]>[number], "select" | "where">;

const DAY_LEDGERS = 86_400_000 / LEDGER_MS;
/** In these the daemon starts, and learns when ledgers close. */
const WARM_UP = 4;
const MEASURED = CYCLE - 1 - WARM_UP;
const USDC = "USDC:GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN";
const USDC_CONTRACT = "CCW67TSZV3SSS2HXMBQ5JFGCKJNXKZM7UQUWUZPUTHXSTZLEO7SJMI75";
const accounts = Array.from({ length: 25 }, (_, seed) =>
  Keypair.fromRawEd25519Seed(Buffer.alloc(32, seed)).publicKey(),
);

const kB = (bytes: number) => `${bytes < 1e6 ? short(bytes / 1e3) : whole(bytes / 1e3)} kB`;

function figureOf({ requests, sent, received }: Use, ledgers: number): string {
  const days = ledgers / DAY_LEDGERS;
  const ledger = `${kB(received / ledgers)} a ledger (and ${kB(sent / ledgers)} sent)`;
  return `${ledger}; ${whole(requests / days)} requests and ${whole(received / days / 1e6)} MB a day`;
}

/** Shows the corpus's ledgers to a daemon one by one, and checks its count of matches against a scan of the files. */
async function follow(sandbox: Sandbox, monitor: Monitor): Promise<Use> {
  const { faults } = sandbox.node;
  const reveal = (lag: number) => (faults.lag = lag);
  reveal(CYCLE - 1);
  const monitors = [{ id: "m", network: "local", notify: [], ...monitor }];
  const metered = await meteredDaemon({ monitors }, { sandbox, next: () => reveal((faults.lag ?? 0) - 1) });
  await metered.during(WARM_UP);
  const use = await metered.during(MEASURED);
  const matches = metered.daemon.networks.get("local")?.monitors.reports.statusOf("m").matches;
  await metered.stop();
  let expected = 0;
  const options = { paths: [ORIGINALS], ...monitor.select, where: monitor.where } as Parameters<typeof scan>[0];
  for await (const _ of scan(options)) expected++;
  assert.equal(matches, expected);
  return use;
}

/** The bytes of the measured ledgers, a request each. */
async function wholeLedgers(sandbox: Sandbox): Promise<number> {
  let bytes = 0;
  for (let back = 0; back < MEASURED; back++) {
    const params = { startLedger: sandbox.latest.sequence - back, pagination: { limit: 1 } };
    const { body } = await sandbox.node.handle(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "getLedgers", params }));
    bytes += body.length;
  }
  return bytes;
}

async function* watching(): AsyncGenerator<Row> {
  const sandbox = await startSandbox({ replay: [ORIGINALS] });
  const transfers = { events: ["transfer"] };
  const everyTransfer = await follow(sandbox, { select: transfers });
  const listed = JSON.stringify(accounts);
  const quiet: Record<string, Monitor> = {
    "25 quiet accounts' transfers, by addresses": { select: { ...transfers, addresses: accounts } },
    "The same, by equalities in where": { select: transfers, where: `args.to in ${listed} || args.from in ${listed}` },
    "Deposits of XLM and USDC to them, by payments": {
      select: { payments: true, direction: "in", addresses: accounts, assets: ["native", USDC] },
    },
  };
  for (const [work, monitor] of Object.entries(quiet)) {
    const use = await follow(sandbox, monitor);
    const baseline = `every transfer: ${figureOf(everyTransfer, MEASURED)}`;
    const target = { text: "under 5 kB a ledger", met: use.received / MEASURED < 5_000 };
    yield { work, figure: figureOf(use, MEASURED), baseline, target };
  }

  const ofContract = await follow(sandbox, {
    select: { events: ["transfer", "mint", "burn"], addresses: [USDC_CONTRACT] },
  });
  yield {
    work: "One busy contract's events: USDC's transfers, mints and burns",
    figure: figureOf(ofContract, MEASURED),
  };

  const ledgerBytes = await wholeLedgers(sandbox);
  const unfiltered: Record<string, Monitor> = {
    "Deposits of any token to 25 accounts, by payments": {
      select: { payments: true, direction: "in", addresses: accounts },
    },
    "All that 25 accounts do: events and transactions": { select: { addresses: accounts } },
  };
  for (const [work, monitor] of Object.entries(unfiltered)) {
    const use = await follow(sandbox, monitor);
    const target = {
      text: "those of getLedgers, and 2 kB to poll the tip",
      met: use.received <= ledgerBytes + 2_000 * MEASURED,
    };
    yield {
      work,
      figure: figureOf(use, MEASURED),
      baseline: `getLedgers: ${kB(ledgerBytes / MEASURED)} a ledger`,
      target,
    };
  }
  await sandbox.stop();
}

/** An idle hour stands for each of the day's, and the five minutes around the call are counted once. */
async function* dailyWorker(): AsyncGenerator<Row> {
  const ledgers = { start: 24, hour: 720, waking: 20, awake: 8, call: 32 };
  const dueInMs = (ledgers.start + ledgers.hour + ledgers.waking + ledgers.awake + 2) * LEDGER_MS;
  const { workers, ...stage } = await stageWorkers(1, (_job, nowMs) => ({
    kind: "interval",
    everyMs: 86_400_000,
    startAt: nowMs + dueInMs,
    timezone: "UTC",
  }));
  const metered = await meteredDaemon({ workers }, stage);
  let latency: number | undefined;
  metered.daemon.context.events.on("verdict", (_network, verdict) => {
    if (verdict.status === "fired") latency = verdict.latencyLedgers;
  });
  await metered.during(ledgers.start);
  const hour = await metered.during(ledgers.hour);
  const waking = await metered.during(ledgers.waking);
  const awake = await metered.during(ledgers.awake);
  const call = await metered.during(ledgers.call);
  await metered.stop();
  await stage.sandbox.stop();
  assert(latency !== undefined, "The worker did not fire");
  const inADay = (key: keyof Use) => 24 * hour[key] + waking[key] + awake[key] + call[key];
  const requests = inADay("requests");
  yield {
    work: "One daily worker and no monitors, on a quiet network",
    figure: `${whole(requests)} requests and ${short(inADay("received") / 1e6)} MB a day; its call landed ${latency} ledger after it was due`,
    baseline: `${whole((awake.requests * DAY_LEDGERS) / ledgers.awake)} requests a day at the pace just before the call`,
    target: { text: "under 5,000 requests, and the next ledger", met: requests < 5_000 && latency === 1 },
  };
}

async function* eventWorker(): AsyncGenerator<Row> {
  const ledgers = 60;
  const stage = await stageWorkers(1, () => ({ kind: "cron", expression: "0 0 * * *", timezone: "UTC" }));
  const trigger = { kind: "event" as const, contractId: stage.sandbox.deploy(emitter), eventTopic: "ping" };
  const workers = stage.workers.map((worker) => ({ ...worker, trigger }));
  const metered = await meteredDaemon({ workers }, stage);
  await metered.during(ledgers / 4);
  const use = await metered.during(ledgers);
  await metered.stop();
  await stage.sandbox.stop();
  yield { work: "One event worker that waits for its event, on a quiet network", figure: figureOf(use, ledgers) };
}

export async function* measure(): AsyncGenerator<Row> {
  yield* watching();
  yield* dailyWorker();
  yield* eventWorker();
}
