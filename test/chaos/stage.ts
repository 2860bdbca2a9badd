import { type Keypair, Operation, xdr } from "@stellar/stellar-sdk";
import { emitter, type Sandbox } from "../../src/sandbox/index.js";
import { owedWindows } from "./audit/calls.js";
import { emptyRecord, recordLedger } from "./audit/chain-record.js";
import type { Job } from "./audit/terms.js";
import { Jobs } from "./cast/jobs.js";
import { RUSH, Strangers } from "./cast/strangers.js";
import { target } from "./cast/target.js";
import type { World } from "./cast/world.js";
import type { DaemonTerms } from "./check.js";
import { Random } from "./random.js";

export type Part = "primary" | "backstop";

export interface StageOptions {
  seed: number;
  /** Of four workers. It outlasts a lease and most faults, so that a replica that is up has no excuse for a miss. */
  longGraceLedgers: number;
}

/** At the pace of a run these last about two seconds, so the backstop often races the replicas. */
const USUAL = { bound: 12, grace: 12 };
/** Much shorter than the period, so that a refused window comes to rest. */
const BRIEF = { bound: 4, grace: 4 };

const jobsWith = (patient: Pick<Job, "bound" | "grace">): Job[] => [
  { id: "interval", calls: "bump", subject: "window", seconds: 433, ...USUAL },
  { id: "cron", calls: "bump", subject: "window", seconds: 900, cron: true, ...USUAL },
  { id: "tick", calls: "tick", seconds: 510, ...USUAL },
  { id: "echo", calls: "bump", subject: "window", topic: "ping", every: 2, ...USUAL },
  { id: "draw", calls: "draw", subject: "window", seconds: 470, ...BRIEF },
  { id: "drip", calls: "draw", subject: "worker", seconds: 470, ...BRIEF },
  { id: "sum", calls: "bump", subject: "worker", seconds: 190, ...patient },
  { id: "pay", calls: "pay", subject: "window", label: "label 0", seconds: 170, ...patient },
  { id: "wage", calls: "pay", subject: "worker", label: "label 0", seconds: 230, ...patient },
  { id: RUSH, calls: "bump", subject: "event", topic: RUSH, ...patient },
];

/** The accounts, contracts and traffic of a run, and the config that goes with them. */
export class Stage implements World {
  readonly chain = emptyRecord();
  readonly keys: Record<Part, Keypair>;
  readonly terms: DaemonTerms;
  readonly jobs: Jobs;
  readonly strangers: Strangers;
  alwaysMatching = false;
  private readonly channels: Record<Part, Keypair[]>;
  private readonly payer: Keypair;

  private constructor(
    readonly sandbox: Sandbox,
    readonly rows: World["rows"],
    { seed, longGraceLedgers }: StageOptions,
  ) {
    const accounts = (count: number) => Array.from({ length: count }, () => sandbox.createAccount());
    this.keys = { primary: sandbox.createAccount(), backstop: sandbox.createAccount() };
    this.channels = { primary: accounts(6), backstop: accounts(3) };
    this.payer = sandbox.createAccount();
    this.terms = {
      from: sandbox.latest.sequence + 2,
      source: sandbox.deploy(emitter),
      target: sandbox.deploy(target),
      operator: this.keys.primary.publicKey(),
      backstop: this.keys.backstop.publicKey(),
      feeCap: 400_000,
      leastPayment: 400n,
      sinks: { pings: ["one", "two"], payments: ["two"] },
      validForLedgers: 20,
      editions: new Map(),
      decisions: [],
    };
    this.jobs = new Jobs(this, jobsWith({ ...USUAL, grace: longGraceLedgers }));
    this.strangers = new Strangers(this, new Random(seed, "strangers"), { windows: 50, rushes: 4 });
    sandbox.onLedger(({ sequence }) =>
      recordLedger(this.chain, sandbox.ledgerXdr(sequence), sandbox.networkPassphrase),
    );
  }

  static async set(sandbox: Sandbox, rows: World["rows"], options: StageOptions): Promise<Stage> {
    const stage = new Stage(sandbox, rows, options);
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
    await this.closeQuietLedger();
  }

  /** Closes a ledger that is empty unless a stranger or a replica has something for it. */
  async closeQuietLedger(): Promise<void> {
    await this.strangers.act();
    await this.sandbox.closeLedger();
  }

  /** The unfired windows that the replicas alone answer for: no contract refuses them, and no edit can hold them. */
  backlog() {
    return owedWindows(this).filter(({ name }) => name !== "draw" && name !== "pay");
  }

  /** Settings that are left out keep their defaults. */
  config(part: Part, place: { store: string; rpc: object[]; inbox: string; leaseMs?: number }) {
    const { from, source, feeCap, validForLedgers, leastPayment, sinks } = this.terms;
    const { store, rpc, inbox, leaseMs } = place;
    const role = part === "primary" ? "run" : "verify";
    const workers = this.jobs.workers(role).map((worker) => ({ ...worker, notify: ["one"] }));
    const cover = ({ id }) => ({ subscriptionId: id, workerId: id, tier: "time-insensitive", graceLedgers: 12 });
    const sink = (path: string) => ({
      type: "webhook",
      url: `${inbox}/${path}`,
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
          validForLedgers,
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
