import { Operation, xdr } from "@stellar/stellar-sdk";
import { defineContract, emitter, startSandbox } from "../../src/sandbox/index.js";
import { Fleet } from "../support/fleet.js";

const START_TIME = 1_767_225_600;
const PERIOD_SECONDS = 20;
const LEDGERS_TO_RECOVER = 2_000;

/** Takes the window's id and would accept a repeat. `tick` cannot tell its windows apart, as a payroll cannot. */
const tally = defineContract({
  functions: {
    bump: { inputs: { id: "string" }, run: (env, id) => env.set(["id", id], (env.get(["id", id]) ?? 0) + 1) },
    tick: { run: (env) => env.set(["id", "tick"], (env.get(["id", "tick"]) ?? 0) + 1) },
    count: { inputs: { id: "string" }, output: "u32", run: (env, id) => env.get(["id", id]) ?? 0 },
  },
});

export interface SimulationOptions {
  seed: number;
  /** At least this many come due. */
  windows: number;
  /** Gives each runner a store of its own, which shows that the check can fail. */
  separateStores?: boolean;
  onProgress?: (ledger: number, of: number) => void;
}

function generator(seed: number) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/**
 * Three runners and a backstop share a store while they crash and freeze between any two steps, and their nodes lag,
 * lose answers and drop transactions. The result is read from the contract alone.
 */
export async function simulate({ seed, windows, separateStores, onProgress }: SimulationOptions) {
  const random = generator(seed);
  const chance = (odds: number) => faulty && random() < odds;
  const below = (limit: number) => Math.floor(random() * limit);
  const faults = { crashes: 0, freezes: 0, storeErrors: 0, lostAnswers: 0, dropped: 0, lagging: 0, outages: 0 };
  let faulty = false;

  const sb = await startSandbox({ startTime: START_TIME });
  const fleet = new Fleet(sb);
  const [primary, standby, pinger] = [sb.createAccount(), sb.createAccount(), sb.createAccount()];
  const [target, source] = [sb.deploy(tally), sb.deploy(emitter)];
  const channels = Array.from({ length: 12 }, () => sb.createAccount());
  for (const [index, channel] of channels.entries()) {
    const signer = { ed25519PublicKey: (index < 8 ? primary : standby).publicKey(), weight: 1 };
    await sb.send(channel, [Operation.setOptions({ signer })]);
  }
  await sb.closeLedger();

  // Six workers are due every four ledgers, and an event comes in every other.
  const ledgers = 4 * Math.ceil(windows / 8);
  const activeFrom = sb.latest.sequence + 1;
  const activeUntil = sb.latest.sequence + ledgers;
  const startAt = sb.latest.closeTime + 5;
  const terms = {
    network: "local",
    operator: primary.publicKey(),
    targetContractId: target,
    catchUp: "fire-all",
    latencyBoundLedgers: 3,
    graceLedgers: 2,
    activeFrom,
    activeUntil,
    limits: { dailyFeeStroops: 1e12 },
  } as const;
  const schedule = {
    kind: "interval",
    everyMs: PERIOD_SECONDS * 1000,
    startAt: startAt * 1000,
    timezone: "UTC",
  } as const;
  const bump = (expr: string) => ({ ...terms, functionName: "bump", args: [{ expr }] });
  const named = ["a", "b", "c", "d", "e"];
  const workers = [
    ...named.map((id) => ({ ...bump("windowId"), id, trigger: { kind: "time", schedule } })),
    { ...terms, id: "tick", functionName: "tick", trigger: { kind: "time", schedule } },
    {
      ...bump("'ping ' + string(event.args.data)"),
      id: "ping",
      trigger: { kind: "event", contractId: source, eventTopic: "ping" },
    },
  ];
  const expected = new Map([["tick", ledgers / 4]]);
  for (let period = 0; period < ledgers / 4; period++) {
    for (const id of named) expected.set(`${id}:t:${(startAt + period * PERIOD_SECONDS) * 1000}`, 1);
  }

  const shared = await fleet.database();
  const hosts = [];
  for (const role of ["run", "run", "run", "verify"]) {
    const onRequest = ({ method }) => {
      if (method === "sendTransaction" && chance(0.08)) return (faults.dropped++, { dropTransactions: true });
      if (chance(method === "sendTransaction" ? 0.1 : 0.005)) return (faults.lostAnswers++, { loseAnswer: true });
      if (chance(0.01)) return (faults.lagging++, { lag: 1 + below(6) });
    };
    const database = separateStores ? await fleet.database() : shared;
    hosts.push({
      role,
      database,
      node: await sb.addNode({ onRequest }),
      life: undefined,
      downUntil: 0,
      ingested: activeFrom - 1,
    });
  }

  async function boot(host) {
    const life = { booting: true, dead: false, frozenUntil: 0, loop: undefined, stop: async () => {} };
    const step = async (name: string) => {
      if (life.booting) return;
      // The steps that sign, journal and send are few among the reads, and are where a fault does harm.
      const weight = /claim|journal|sendTransaction|relinquish|finish/.test(name) ? 12 : 1;
      if (!life.dead && chance(0.0003 * weight)) {
        faults.crashes++;
        life.dead = true;
        host.downUntil = sb.latest.sequence + below(6);
      }
      if (chance(0.0002 * weight)) {
        faults.freezes++;
        life.frozenUntil = sb.latest.sequence + 1 + below(12);
      }
      while (!life.dead && sb.latest.sequence < life.frozenUntil) await fleet.clock.sleep(0);
      if (life.dead) throw new Error("crashed");
      if (!/ (get|send|simulate)[A-Z]/.test(name) && chance(0.0005 * weight)) {
        faults.storeErrors++;
        throw new Error("the store's connection broke");
      }
    };
    const backs = host.role === "verify";
    // Runners that share accounts are kept apart by sequence numbers, which would hide what the claims do.
    const first = separateStores ? 2 * hosts.indexOf(host) : 0;
    const accounts = (backs ? channels.slice(8) : channels.slice(first, separateStores ? first + 2 : 8)).map(
      (channel) => channel.publicKey(),
    );
    const { runner, backstop } = fleet.process({ ...host, key: backs ? standby : primary, channels: accounts, step });
    const wasFaulty = faulty;
    faulty = false;
    const registered = await runner.setWorkers(workers.map((worker) => ({ ...worker, role: host.role })));
    const subscription = ({ id }) => ({ subscriptionId: id, workerId: id, tier: "time-insensitive", graceLedgers: 2 });
    if (backs) await backstop.setSubscriptions(workers.map(subscription), registered);
    faulty = wasFaulty;
    life.booting = false;
    life.loop = backs ? backstop : runner;
    life.stop = fleet.start(life.loop);
    host.life = life;
  }

  async function closeLedger() {
    for (const host of hosts) {
      if (host.life?.dead) {
        // Its steps all throw from here on, so it winds down without touching the store or the network.
        void host.life.stop();
        host.life = undefined;
      }
      if (!host.life && sb.latest.sequence >= host.downUntil) await boot(host);
      if (!host.life || chance(0.6)) continue;
      while (host.ingested < sb.latest.sequence) {
        // A ledger that a source passes without the trigger is left to the sweep.
        if (++host.ingested % 7 > 0) await fleet.ingest(host.life.loop, host.database, host.ingested);
      }
      await fleet.moveCursor(host.database);
    }
    await fleet.advance();
  }

  const counts = async (ids: Iterable<string>) => {
    const found = new Map<string, number>();
    for (const id of ids) found.set(id, Number(await sb.view(target, "count", [id])));
    return found;
  };

  try {
    for (const host of hosts) await boot(host);
    faulty = true;
    for (let ledger = 0; ledger < ledgers; ledger++) {
      if (ledger % 2 === 0) {
        await sb.emit(source, [xdr.ScVal.scvSymbol("ping")], xdr.ScVal.scvU32(ledger), { from: pinger });
        expected.set(`ping ${ledger}`, 1);
      }
      if (ledger % 150 === 20) {
        faults.outages++;
        for (const host of hosts.slice(0, 3)) {
          if (host.life) host.life.dead = true;
          host.downUntil = sb.latest.sequence + 14;
        }
      }
      await closeLedger();
      onProgress?.(ledger, ledgers);
    }

    faulty = false;
    const owed = () => hosts.some(({ life }) => !life || workers.some(({ id }) => life.loop.workerStatus(id).owed > 0));
    // Going on past the last landing gives a straggler the time to make a repeat.
    for (let calm = 0, spent = 0; calm < 15 && spent < LEDGERS_TO_RECOVER; spent++) {
      await closeLedger();
      calm = owed() ? 0 : calm + 1;
    }
    const found = await counts(expected.keys());
    const landed = fleet.reports.filter(({ status }) => status === "submitted");
    return {
      seed,
      windows: [...expected.values()].reduce((sum, count) => sum + count),
      ledgers: sb.latest.sequence - activeFrom + 1,
      repeated: [...expected].filter(([id, count]) => found.get(id) > count).map(([id]) => id),
      unfired: [...expected].filter(([id, count]) => found.get(id) < count).map(([id]) => id),
      byBackstop: landed.filter(({ subscriptionId }) => subscriptionId !== undefined).length,
      faults,
    };
  } finally {
    for (const { life } of hosts) if (life) life.dead = true;
    await fleet.advance();
    await fleet.stop();
    await sb.stop();
  }
}
