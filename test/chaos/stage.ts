import { type Keypair, Operation, xdr } from "@stellar/stellar-sdk";
import { defineContract, emitter, type Sandbox } from "../../src/sandbox/index.js";
import { emptyRecord, recordLedger } from "./chain-record.js";
import type { Terms } from "./check.js";
import type { Random } from "./random.js";

export type Part = "primary" | "backstop";

/** Accepts every call, so only the replicas stand between a window and a second call. */
const doormat = defineContract({
  functions: { bump: { inputs: { window: "string" }, run: () => {} }, tick: { run: () => {} } },
});

/** The accounts, contracts and traffic of a run, and the config that goes with them. */
export class Stage {
  readonly chain = emptyRecord();
  readonly keys: Record<Part, Keypair>;
  readonly terms: Terms;
  alwaysMatching = false;
  private readonly channels: Record<Part, Keypair[]>;
  private readonly payer: Keypair;

  private constructor(readonly sandbox: Sandbox) {
    const accounts = (count: number) => Array.from({ length: count }, () => sandbox.createAccount());
    this.keys = { primary: sandbox.createAccount(), backstop: sandbox.createAccount() };
    this.channels = { primary: accounts(6), backstop: accounts(3) };
    this.payer = sandbox.createAccount();
    this.terms = {
      from: sandbox.latest.sequence + 2,
      source: sandbox.deploy(emitter),
      target: sandbox.deploy(doormat),
      operator: this.keys.primary.publicKey(),
      backstop: this.keys.backstop.publicKey(),
      feeCap: 400_000,
      leastPayment: 400n,
      sinks: { pings: ["one", "two"], payments: ["two"] },
      timers: [
        { id: "interval", seconds: 433, calls: "bump" },
        { id: "cron", seconds: 900, calls: "bump" },
        { id: "tick", seconds: 510, calls: "tick" },
      ],
      echo: { id: "echo", every: 2 },
    };
    sandbox.onLedger(({ sequence }) =>
      recordLedger(this.chain, sandbox.ledgerXdr(sequence), sandbox.networkPassphrase),
    );
  }

  static async set(sandbox: Sandbox): Promise<Stage> {
    const stage = new Stage(sandbox);
    for (const [part, channels] of Object.entries(stage.channels)) {
      const signer = { ed25519PublicKey: stage.keys[part].publicKey(), weight: 1 };
      for (const channel of channels) await sandbox.send(channel, [Operation.setOptions({ signer })]);
    }
    await sandbox.closeLedgers(2);
    return stage;
  }

  /** Closes a ledger with some pings and payments. Some of the payments are too small to match, and some fail. */
  async closeLedger(random: Random): Promise<void> {
    const { sandbox, terms } = this;
    const sends: (() => Promise<unknown>)[] = [];
    for (let pings = random.percent(15) ? random.between(1, 2) : 0; pings > 0; pings--) {
      const number = xdr.ScVal.scvU32(random.between(0, 999));
      sends.push(() => sandbox.emit(terms.source, [xdr.ScVal.scvSymbol("ping")], number));
    }
    if (random.percent(35) && !this.alwaysMatching) {
      const stroops = random.percent(10) ? 10n ** 15n : BigInt(random.between(1, 1_000));
      sends.push(() => sandbox.pay(this.payer, terms.operator, stroops));
    }
    if (this.alwaysMatching) sends.push(() => sandbox.pay(this.payer, terms.operator, terms.leastPayment));
    // A surge turns this traffic away. The checker goes by what is on the chain.
    for (const send of sends) await send().catch(() => {});
    await sandbox.closeLedger();
  }

  /** Settings that are left out keep their defaults. */
  config(part: Part, place: { name: string; store: string; rpc: object[]; inbox: string; leaseMs?: number }) {
    const { from, source, target, operator, feeCap, leastPayment, sinks, timers, echo } = this.terms;
    const { name, store, rpc, inbox, leaseMs } = place;
    const worker = (id: string, functionName: string, trigger: object) => ({
      id,
      network: "local",
      role: part === "primary" ? "run" : "verify",
      operator,
      targetContractId: target,
      functionName,
      args: functionName === "bump" ? [{ expr: "windowId" }] : [],
      trigger,
      catchUp: "fire-all",
      activeFrom: from,
      notify: ["one"],
    });
    const scheduleOf = ({ id, seconds }) =>
      id === "cron"
        ? { kind: "cron", expression: `*/${seconds / 60} * * * *`, timezone: "UTC" }
        : { kind: "interval", everyMs: seconds * 1000, timezone: "UTC" };
    const where = `args.data % ${echo.every} == 0`;
    const workers = [
      ...timers.map((timer) => worker(timer.id, timer.calls, { kind: "time", schedule: scheduleOf(timer) })),
      worker(echo.id, "bump", { kind: "event", contractId: source, eventTopic: "ping", where }),
    ];
    const cover = ({ id }) => ({ subscriptionId: id, workerId: id, tier: "time-insensitive", graceLedgers: 12 });
    const sink = (path: string) => ({
      type: "webhook",
      url: `${inbox}/${path}`,
      headers: { "x-replica": name },
      retryMs: 20,
    });
    return {
      store,
      server: false,
      leaseMs,
      networks: {
        local: {
          passphrase: this.sandbox.networkPassphrase,
          rpc,
          startLedger: from,
          maxFeeStroops: feeCap,
          validForLedgers: 20,
          channels: this.channels[part].map((channel) => channel.publicKey()),
        },
      },
      sinks: { one: sink("one"), two: sink("two") },
      monitors: [
        { id: "pings", network: "local", select: { events: ["ping"], addresses: [source] }, notify: sinks.pings },
        {
          id: "payments",
          network: "local",
          select: { operations: ["Payment"] },
          where: `args.amount >= ${leastPayment}`,
          notify: sinks.payments,
        },
      ],
      workers,
      backstops: part === "backstop" ? workers.map(cover) : [],
    };
  }
}
