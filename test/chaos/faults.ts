import { setTimeout as delay } from "node:timers/promises";
import { owedWindows } from "./audit/calls.js";
import { refusal } from "./cast/refusal.js";
import type { Installation, Meddler } from "./installation.js";
import type { Random } from "./random.js";
import type { Replica } from "./replica.js";
import { until } from "./until.js";

const AIM_MS = 120_000;
const LONGEST_FREEZE_MS = 40_000;
/** The daemon gives a claim three times the source's lease. */
export const CLAIM_LEASES = 3;
const FLOOD = 24;
/** Enough for a person to resolve one in each way. */
const HELD_BY_AN_OUTAGE = 4;

/** Each method does one kind of harm, undoes it, and gives whether it found something to harm. */
export class Faults {
  private readonly turns = new Map<string, Promise<unknown>>();
  private inOutage = false;

  constructor(
    private readonly installation: Installation,
    private readonly leaseMs: number,
  ) {}

  /** At any moment, start-up included. */
  async kill(random: Random) {
    const replica = random.pick(this.installation.replicas);
    await delay(random.between(0, 500));
    const alive = () => replica.state === "running" || replica.state === "starting";
    return Boolean(await until(alive, AIM_MS)) && this.killAndRestart(replica, random);
  }

  async killSource(random: Random) {
    const holder = await until(() => this.installation.holder(), AIM_MS, 100);
    return holder !== undefined && this.killAndRestart(holder, random);
  }

  /** With a claim held, with a transaction journalled, or with it landed and not yet recorded. */
  killWhileFiring(random: Random) {
    const step = random.pick(["simulateTransaction", "sendTransaction", "sendTransaction", "getTransaction"]);
    return this.ambush([step], (replica) => this.killAndRestart(replica, random), { down: random.percent(50) });
  }

  killWhileDelivering(random: Random) {
    const reaction = random.pick(["accept", "reset"] as const);
    return this.ambush(["webhook"], (replica) => this.killAndRestart(replica, random), { reaction });
  }

  async freezeSource(random: Random) {
    const holder = await until(() => this.installation.holder(), AIM_MS, 100);
    return holder !== undefined && this.freeze(holder, delay(this.leaseMs + random.between(500, 1_500)));
  }

  /** It wakes when its claim has run out and another has made the call, with nothing journalled yet. */
  freezeWithClaim() {
    const { stage } = this.installation;
    const overtaken = async () => {
      const through = stage.sandbox.latest.sequence;
      const owed = () => stage.backlog().some(({ ledger }) => ledger <= through);
      await Promise.all([delay(CLAIM_LEASES * this.leaseMs + 500), until(() => !owed(), LONGEST_FREEZE_MS, 250)]);
    };
    // Other work simulates and reads accounts too, but only a claim's holder does one straight after the other.
    const steps = ["simulateTransaction", "getLedgerEntries"];
    // Not during an outage, when it would wait for replicas that wait for it.
    return this.inTurn("outage", () => this.ambush(steps, (replica) => this.freeze(replica, overtaken())));
  }

  /** It wakes after its claim has run out, and its transaction goes on to the node only then. */
  freezeWhileSending(random: Random) {
    const ms = CLAIM_LEASES * this.leaseMs + random.between(500, 1_500);
    return this.ambush(["sendTransaction"], (replica) => this.freeze(replica, delay(ms)));
  }

  database(random: Random) {
    const { store } = this.installation;
    return this.inTurn("database", async () => {
      await this.obstructing(store.interrupt(random.between(0, 1_500), random.pick(["shutdown", "crash"] as const)));
      return true;
    });
  }

  /** Of one node or of both. */
  rpc(random: Random) {
    const faults = random.pick([
      { down: true },
      { hang: true },
      { httpError: 502 },
      { rateLimit: { retryAfter: 1 } },
      { loseAnswer: true },
      { lag: random.between(1, 15) },
      { stalledAt: this.installation.stage.sandbox.latest.sequence },
      { inconsistentPage: true },
      { dropTransactions: true },
      { tryAgainLater: true },
    ]);
    const spared = random.pick(["one", "two", "neither"]);
    // A page that lacks only a ledger's last transaction looks whole: that is a lying node, which no client can tell.
    const exempt = (step: string) => faults.inconsistentPage && step === "getTransactions";
    const wait = delay(random.between(500, 2_500));
    return this.during(spared === "neither" ? this.obstructing(wait) : wait, ({ to, step }) =>
      to === spared || exempt(step) ? undefined : faults,
    );
  }

  sink(random: Random) {
    const reaction = random.pick([500, 429, "reset", "lose-answer"] as const);
    const sink = random.pick(["one", "two"]);
    return this.during(delay(random.between(500, 2_500)), ({ to }) => (to === sink ? { reaction } : undefined));
  }

  /** Either one that a higher bid gets through, or one that only a fee over the cap would. */
  surge(random: Random) {
    const { sandbox, terms } = this.installation.stage;
    return this.inTurn("surge", async () => {
      const usual = sandbox.conditions.surgeFee;
      sandbox.conditions.surgeFee = random.pick([5_000, terms.feeCap]);
      const wait = delay(random.between(1_000, 2_000));
      await (sandbox.conditions.surgeFee === terms.feeCap ? this.obstructing(wait) : wait);
      sandbox.conditions.surgeFee = usual;
      return true;
    });
  }

  /** Trigger events, and calls with arguments that no window has. */
  async flood() {
    await this.installation.stage.strangers.flood(FLOOD);
    return true;
  }

  /** The contract refuses past a window's grace, and a stranger makes the call while the window rests. */
  refusal(random: Random) {
    const { stage } = this.installation;
    return this.inTurn("refusal", async () => {
      const end = Date.now() + 2 * AIM_MS;
      for await (const _ledger of refusal(stage, stage.strangers, random)) {
        const { sequence } = stage.sandbox.latest;
        if (!(await until(() => stage.sandbox.latest.sequence > sequence, AIM_MS, 5)) || Date.now() > end) return false;
      }
      return true;
    });
  }

  editArguments(random: Random) {
    return this.edit(() => this.installation.stage.jobs.editArguments(), random);
  }

  editTiming(random: Random) {
    return this.edit(() => this.installation.stage.jobs.editTiming(random), random);
  }

  /** Every primary is dead until the backstop has landed a call, and comes back to other arguments with windows owed. */
  outage() {
    const { primaries, stage } = this.installation;
    const rescues = () => stage.chain.calls.filter(({ by }) => by === stage.terms.backstop).length;
    return this.inTurn("outage", async () => {
      this.inOutage = true;
      await Promise.all(primaries.map((replica) => replica.kill()));
      const before = rescues();
      const rescued = await until(() => rescues() > before, 2 * AIM_MS);
      await until(
        () => owedWindows(stage).filter(({ name }) => name === "pay").length >= HELD_BY_AN_OUTAGE,
        AIM_MS,
        100,
      );
      stage.jobs.editArguments();
      this.installation.writeConfigs();
      this.inOutage = false;
      for (const replica of primaries) replica.start();
      return rescued === true;
    });
  }

  /** Each replica is told at a time of its own, and again if none could take the edit then. */
  private async edit(change: () => void, random: Random) {
    const { replicas, stage } = this.installation;
    change();
    this.installation.writeConfigs();
    const tell = async (replica: Replica) => {
      await delay(random.between(0, 2_000));
      await until(() => replica.state !== "starting", AIM_MS);
      replica.reload();
    };
    const isStored = () => Promise.all(replicas.map(tell)).then(() => stage.jobs.observe());
    return (await until(isStored, AIM_MS)) === true;
  }

  private async obstructing(wait: Promise<unknown>) {
    this.installation.obstacles++;
    await wait.finally(() => this.installation.obstacles--);
  }

  private async killAndRestart(replica: Replica, random: Random) {
    await replica.kill();
    void this.installation.stranded.note(CLAIM_LEASES * this.leaseMs);
    await delay(random.between(0, this.leaseMs));
    if (!(this.inOutage && this.installation.primaries.includes(replica))) replica.start();
    return true;
  }

  /** Its requests wait too, so that what it reads on waking is fresh enough to act on. */
  private async freeze(replica: Replica, wait: Promise<unknown>) {
    const thaw = replica.freeze();
    void this.installation.stranded.note(CLAIM_LEASES * this.leaseMs);
    const over = wait.then(thaw);
    const locking = this.installation.store.staysLocked().then((locked) => locked && this.obstructing(over));
    const held = this.during(over, (call) => (call.replica === replica ? over.then(() => undefined) : undefined));
    return locking.then(() => held);
  }

  /** Strikes the next replica to take these steps in a row, while its last request is still unanswered. */
  private async ambush(steps: string[], strike: (replica: Replica) => Promise<boolean>, answer?: ReturnType<Meddler>) {
    const { meddlers } = this.installation;
    let struck: Promise<boolean> | undefined;
    const taken = new Map<Replica, string[]>();
    const lurk: Meddler = (call) => {
      if (call.step === "getHealth") return undefined;
      const recent = [...(taken.get(call.replica) ?? []), call.step].slice(-steps.length);
      taken.set(call.replica, recent);
      if (struck || recent.join() !== steps.join() || call.replica.state !== "running") return undefined;
      struck = strike(call.replica);
      return answer;
    };
    meddlers.add(lurk);
    await until(() => struck !== undefined, AIM_MS);
    meddlers.delete(lurk);
    return struck ?? false;
  }

  private async during(wait: Promise<unknown>, meddler: Meddler) {
    this.installation.meddlers.add(meddler);
    await wait;
    return this.installation.meddlers.delete(meddler);
  }

  private inTurn(kind: string, work: () => Promise<boolean>): Promise<boolean> {
    const done = (this.turns.get(kind) ?? Promise.resolve()).then(work);
    this.turns.set(kind, done);
    return done;
  }
}

export type FaultKind = keyof Faults;
