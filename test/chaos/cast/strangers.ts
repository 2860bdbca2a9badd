import type { Keypair } from "@stellar/stellar-sdk";
import { sc } from "../../support/ledgers.js";
import { rolledBack, routeArgs, router, type Step } from "../../support/router.js";
import { timeWindows, type Window } from "../audit/windows.js";
import type { Random } from "../random.js";
import { text } from "./target.js";
import type { World } from "./world.js";

/** The event that strangers emit. A worker with this id calls `bump` for each. */
export const RUSH = "rush";

const LEDGER_SECONDS = 5;
/** A transaction's events are limited in size. */
const STEPS_A_TRANSACTION = 20;
/** An account has one transaction in the queue at a time, and the queue keeps that for at most four ledgers. */
const LEDGERS_IN_QUEUE = 5;

type Work = Pick<Window, "name" | "args">;

/** Other people on the chain, who make the workers' calls, seem to, or drown them in others. */
export class Strangers {
  private readonly routers: [string, string];
  private readonly accounts: { key: Keypair; freeAt: number }[] = [];
  private planned: { ledger: number; work: Work }[] = [];
  private numbers = 0;

  /** `percent` of the time windows get a stranger's attention. */
  constructor(
    private readonly world: World,
    private readonly random: Random,
    private readonly percent: { windows: number; rushes: number },
  ) {
    this.routers = [world.sandbox.deploy(router), world.sandbox.deploy(router)];
  }

  /** Queues what they do in the next ledger. */
  async act(): Promise<void> {
    const { random, percent } = this;
    const next = this.world.sandbox.latest.sequence + 1;
    for (const window of this.comingDue()) if (random.percent(percent.windows)) this.plan(window, window.edition.bound);
    if (random.percent(percent.rushes)) await this.rush();
    const now = this.planned.filter(({ ledger }) => ledger <= next);
    this.planned = this.planned.filter(({ ledger }) => ledger > next);
    for (const { work } of now) await this.meddleWith(work);
  }

  /** Queues that many trigger events, and as many calls that no window wants, for one ledger. */
  async flood(size: number): Promise<void> {
    const nearMisses = this.comingDue(60).filter(({ name }) => name === "pay");
    const steps = [
      ...Array.from({ length: size }, () => this.event(++this.numbers)),
      ...Array.from({ length: size }, (_, index) => this.step({ name: "bump", args: [`noise ${index}`] })),
      ...nearMisses.map(({ args: [subject] }) => this.step({ name: "pay", args: [subject, "noise"] })),
    ];
    while (steps.length > 0) await this.route(steps.splice(0, STEPS_A_TRANSACTION));
  }

  step({ name, args }: Work): Step {
    return { contractId: this.world.terms.target, functionName: name, args: args.map(text) };
  }

  /** Queues one transaction that takes these steps through a router. */
  route(steps: Step[], { thenFail = false } = {}): Promise<void> {
    return this.send(this.routers[0], "route", routeArgs(steps, { thenFail }), thenFail);
  }

  /** The windows that come due within that time from now, which by default are those of the next ledger. */
  private comingDue(seconds = LEDGER_SECONDS): Window[] {
    const { sequence, closeTime } = this.world.sandbox.latest;
    const editions = [...this.world.terms.editions.values()].map((own) => own.at(-1));
    // Where windows share a subject and edits move them between labels, the chain cannot show which a stranger settled.
    return editions
      .filter(
        ({ seconds, calls, subject }) => seconds && calls !== "draw" && !(calls === "pay" && subject === "worker"),
      )
      .flatMap((edition) => timeWindows(edition, sequence + 1, closeTime, closeTime + seconds));
  }

  /** Mostly for the condition ledger. The next is where ours lands, and later ones find the windows that were left. */
  private plan(work: Work, bound: number): void {
    const { random } = this;
    const delay = random.pick([0, 0, 0, 1, random.between(2, 4), random.between(2, 2 * bound)]);
    this.planned.push({ ledger: this.world.sandbox.latest.sequence + 1 + delay, work });
  }

  private meddleWith(work: Work): Promise<void> {
    const step = this.step(work);
    const noise = this.step({ name: "bump", args: ["noise"] });
    const undone = rolledBack(this.routers[1], [step]);
    return this.random.pick([
      () => this.send(step.contractId, step.functionName, step.args),
      () => this.send(step.contractId, step.functionName, step.args),
      () => this.route([step]),
      () => this.route([noise, step, step]),
      () => this.route([undone, step]),
      () => this.route([undone, noise]),
      () => this.route([undone]),
      () => this.route([step], { thenFail: true }),
    ])();
  }

  /** A trigger event with its call close by. Only a call in a later transaction counts. */
  private async rush(): Promise<void> {
    const number = ++this.numbers;
    const work = { name: "bump", args: [`${RUSH} ${number}`] };
    const when = this.random.pick(["before", "with", "after", "after"]);
    if (when === "before") await this.route([this.step(work)]);
    await this.route([this.event(number), ...(when === "with" ? [this.step(work)] : [])]);
    if (when === "after") this.plan(work, 12);
  }

  private event(number: number): Step {
    const args = [sc.vec(sc.symbol(RUSH)), sc.u32(number)];
    return { contractId: this.world.terms.source, functionName: "sandbox_emit", args };
  }

  /** Queues one call, from an account that has none in the queue. */
  async send(contractId: string, name: string, args: unknown[], force = false): Promise<void> {
    const { sandbox } = this.world;
    const { sequence } = sandbox.latest;
    const key = this.accounts[0]?.freeAt < sequence ? this.accounts.shift().key : sandbox.createAccount();
    this.accounts.push({ key, freeAt: sequence + LEDGERS_IN_QUEUE });
    await sandbox.invoke(key, contractId, name, args, { force });
  }
}
