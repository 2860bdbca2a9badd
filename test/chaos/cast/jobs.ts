import type { Edition, Job, Terms } from "../audit/terms.js";
import type { Random } from "../random.js";
import type { World } from "./world.js";

function triggerOf({ seconds, cron, topic, every }: Job, source: string) {
  if (topic)
    return { kind: "event", contractId: source, eventTopic: topic, where: every && `args.data % ${every} == 0` };
  const schedule = cron
    ? { kind: "cron", expression: `*/${seconds / 60} * * * *` }
    : { kind: "interval", everyMs: seconds * 1000 };
  return { kind: "time", schedule: { ...schedule, timezone: "UTC" } };
}

/** The workers as the operator's config file has them, and the edits that are made to it. */
export class Jobs {
  private readonly jobs: Map<string, Job>;
  private readonly seenAt = new Map<string, number>();
  private labels = 0;

  constructor(
    private readonly world: World,
    private readonly originals: readonly Job[],
  ) {
    const { editions, from } = world.terms;
    this.jobs = new Map(originals.map((job) => [job.id, job]));
    for (const job of originals) editions.set(job.id, [{ ...job, from, knownAt: 0 }]);
  }

  workers(role: "run" | "verify") {
    const { terms } = this.world;
    return [...this.jobs.values()].map((job) => workerOf(job, role, terms));
  }

  /** Gives every worker that has a label a new one. */
  editArguments(): void {
    const label = `label ${++this.labels}`;
    for (const job of this.jobs.values()) if (job.label) this.jobs.set(job.id, { ...job, label });
  }

  /** Changes the bound or the schedule of three workers, which must hold none of their windows. */
  editTiming(random: Random): void {
    const editable = this.originals.filter(({ calls, cron }) => calls !== "draw" && !cron);
    for (const { id, bound, seconds } of random.shuffled(editable).slice(0, 3)) {
      const job = this.jobs.get(id);
      const otherThan = (present: number, choices: number[]) => random.pick(choices.filter((each) => each !== present));
      const change =
        seconds && random.percent(50)
          ? { seconds: otherThan(job.seconds, [seconds - 3, seconds, seconds + 10]) }
          : { bound: otherThan(job.bound, [bound, bound + 1, bound + 2]) };
      this.jobs.set(id, { ...job, ...change });
    }
  }

  /** Notes from which ledger each edit counts, as the operator would publish it. Gives whether all are stored. */
  async observe(): Promise<boolean> {
    const { rows, sandbox, terms } = this.world;
    for (const row of await rows("select worker_id, revisions from workers")) {
      if (!this.jobs.has(row.worker_id)) continue;
      const editionOf = ({ hash, activeFrom, latencyBoundLedgers, trigger, args }): Edition => {
        if (!this.seenAt.has(hash)) this.seenAt.set(hash, sandbox.latest.sequence);
        const job = this.jobs.get(row.worker_id);
        const seconds = trigger.schedule?.everyMs / 1000 || job.seconds;
        const edited = { bound: latencyBoundLedgers, seconds, label: args?.[1] };
        return { ...job, ...edited, from: activeFrom, knownAt: this.seenAt.get(hash) };
      };
      terms.editions.set(row.worker_id, JSON.parse(row.revisions).map(editionOf));
    }
    return [...this.jobs.values()].every((job) => {
      const newest = terms.editions.get(job.id).at(-1);
      return newest.bound === job.bound && newest.seconds === job.seconds && newest.label === job.label;
    });
  }
}

function workerOf(job: Job, role: string, { from, until, source, target, operator }: Terms) {
  const subjects = { window: { expr: "windowId" }, event: { expr: `'${job.id} ' + string(event.args.data)` } };
  const subject = job.subject === "worker" ? job.id : subjects[job.subject];
  return {
    id: job.id,
    network: "local",
    role,
    operator,
    targetContractId: target,
    functionName: job.calls,
    args: [subject, job.label].filter((arg) => arg !== undefined),
    trigger: triggerOf(job, source),
    catchUp: "fire-all",
    latencyBoundLedgers: job.bound,
    graceLedgers: job.grace,
    activeFrom: from,
    activeUntil: until,
    limits: { dailyFeeStroops: 1e12 },
  };
}
