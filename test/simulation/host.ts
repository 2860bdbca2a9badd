import type { Keypair } from "@stellar/stellar-sdk";
import { claimMs } from "../../src/app/engine/workers/signer-claims.js";
import type { Database } from "../../src/store/database/database.js";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import type { Fleet } from "../support/fleet.js";
import type { Mishaps } from "./mishaps.js";
import { RemoteSigner, type Signatures } from "./signer.js";

export interface HostOptions {
  role: "run" | "verify";
  key: Keypair;
  channels: string[];
  database: Database;
  fleet: Fleet;
  /** The config's workers as they now stand. */
  workers: (role: "run" | "verify") => { id: string }[];
  signatures: Signatures;
  mishaps: Mishaps;
}

/** A daemon's default. */
const LEASE_MS = 10_000;
/** A claim's lease of 30 seconds, which follows from that and the signer's default timeout. */
const LEASE_LEDGERS = 6;

/** One process, from its start to its crash. */
interface Life {
  parts: ReturnType<Fleet["process"]>;
  signer: RemoteSigner;
  /** Nothing befalls it while it reads its config, since the simulation waits for that before it closes a ledger. */
  configuring: boolean;
  dead: boolean;
  frozenUntil: number;
  /** The ids of those that it has won. */
  claims: Set<number>;
  stops: (() => Promise<void>)[];
}

/** A machine that runs a runner or a backstop with a verifier, and starts them again after a crash. */
export class Host {
  /** The ledger at which it is told to read the config again. */
  reloadAt = Infinity;
  private life: Life | undefined;
  /** Its processes that have lately crashed or frozen, each with the ledger in which it did. */
  private struck: { life: Life; at: number }[] = [];
  private downUntil = 0;
  private ingested: number;
  private node: Fleet["sb"]["node"];

  constructor(private readonly options: HostOptions) {
    this.ingested = this.tip;
  }

  /** Neither dead nor frozen. */
  get isUp(): boolean {
    return this.life !== undefined && !this.life.dead && this.tip >= this.life.frozenUntil;
  }

  /** Up, and its signer is not known to be failing. */
  get canFire(): boolean {
    return this.isUp && this.life.signer.checked.problem === undefined;
  }

  private get tip(): number {
    return this.options.fleet.sb.latest.sequence;
  }

  crash(ledgersDown: number): void {
    this.downUntil = this.tip + ledgersDown;
    if (!this.life) return;
    this.life.dead = true;
    this.strike(this.life);
  }

  /** Whether one of its processes crashed or froze with this claim, so lately that the lease may still run. */
  hasStranded(claimId: number): boolean {
    const isStopped = (life: Life) => life.dead || this.tip < life.frozenUntil;
    return this.struck.some(
      ({ life, at }) => isStopped(life) && life.claims.has(claimId) && this.tip < at + LEASE_LEDGERS,
    );
  }

  private strike(life: Life): void {
    this.struck = [...this.struck.filter(({ at }) => this.tip < at + LEASE_LEDGERS), { life, at: this.tip }];
  }

  /** Starts it if it is down, reloads it if that is due, and now and then does the work of the network's source. */
  async tend(): Promise<void> {
    const { fleet, database, mishaps } = this.options;
    if (this.life?.dead) {
      // Its steps all throw from here on, so it winds down without touching the store or the network.
      for (const stop of this.life.stops) void stop();
      this.life = undefined;
    }
    if (!this.life && this.tip >= this.downUntil) await this.boot();
    if (this.isUp && this.tip >= this.reloadAt) await this.configure();
    if (this.isUp) this.life.signer.probe(this.life.parts.runner);
    if (!this.life || mishaps.chance(0.6)) return;
    const { runner } = this.life.parts;
    while (this.ingested < this.tip) {
      // A ledger that a source passes without the trigger is left to the sweep.
      if (++this.ingested % 7 > 0) await fleet.ingest(runner, database, this.ingested);
    }
    await fleet.moveCursor(database);
  }

  private async boot(): Promise<void> {
    const { fleet, mishaps, key, database, channels, signatures } = this.options;
    this.node ??= await fleet.sb.addNode({
      onRequest: ({ method }) => (this.life?.configuring ? undefined : mishaps.ofNode(method)),
    });
    const step = (name: string, result?, args?) => {
      if (name === "after claim" && result.kind === "won") life.claims.add(result.claim.id);
      if (name === "after journal" && result === "journalled") signer.noteJournalled(args[0], args[1]);
      return this.step(life, name);
    };
    const knownLedger = () => parts.tip.latest?.sequence ?? 0;
    const signer = new RemoteSigner({ key, fleet, mishaps, signatures, step, knownLedger });
    const signing = { key, remote: signer.checked, leaseMs: claimMs(LEASE_MS, signer.checked) };
    const parts = fleet.process({ ...signing, database, channels, node: this.node, step });
    const life: Life = { parts, signer, configuring: false, dead: false, frozenUntil: 0, claims: new Set(), stops: [] };
    this.life = life;
    await this.configure();
    life.stops = [fleet.start(parts.runner), fleet.start(parts.verifier)];
  }

  private async configure(): Promise<void> {
    const { role, database } = this.options;
    const { life } = this;
    const { setWorkers, verifier } = life.parts;
    life.configuring = true;
    this.reloadAt = Infinity;
    const workers = this.options.workers(role);
    const subscription = ({ id }) => ({ subscriptionId: id, workerId: id, tier: "time-insensitive", graceLedgers: 2 });
    await setWorkers(workers, role === "verify" ? workers.map(subscription) : []);
    verifier.setWorkers(await new SqlWorkerStore(database).workers("local"));
    life.configuring = false;
  }

  private async step(life: Life, name: string): Promise<void> {
    const { fleet, mishaps } = this.options;
    if (life.configuring) return;
    // The steps that sign, journal and send are few among the reads, and are where a fault does harm.
    const weight = /claim|signHash|journal|sendTransaction|relinquish|finish/.test(name) ? 12 : 1;
    const before = mishaps.counts.crashes + mishaps.counts.freezes;
    if (!life.dead && mishaps.befalls("crashes", 0.0003 * weight)) this.crash(mishaps.below(6));
    const isSigning = name.endsWith("signHash");
    const freezeOdds = isSigning && mishaps.isOverdue("struckWhileSigning") ? 1 : 0.0002 * weight;
    if (!life.dead && mishaps.befalls("freezes", freezeOdds)) {
      life.frozenUntil = this.tip + 1 + mishaps.below(12);
      this.strike(life);
    }
    if (isSigning && mishaps.counts.crashes + mishaps.counts.freezes > before) mishaps.counts.struckWhileSigning++;
    while (!life.dead && this.tip < life.frozenUntil) await fleet.clock.sleep(0);
    if (life.dead) throw new Error("crashed");
    if (!/ (get|send|sign|simulate)[A-Z]/.test(name) && mishaps.befalls("storeErrors", 0.0005 * weight)) {
      throw new Error("the store's connection broke");
    }
  }
}
