// What a pause, a mute and the end of either write, whether the API or the command gives the order.
import { z } from "zod";
import type { Clock } from "../../../base/clock.js";
import { InputError } from "../../../base/errors.js";
import { ResourceStore } from "../../../store/app/resource-store.js";
import { ReplayStore } from "../../../store/watch/replay-store.js";
import { durationSchema, secondsIn } from "../../../watch/conditions/condition-schema.js";
import { isMutedAt, type Monitor, monitorSchema } from "../../../watch/monitors/monitor-schema.js";
import type { DesiredState } from "../resources/desired-state.js";
import { controlRow, type MonitorControl } from "../resources/monitor-controls.js";
import type { Step } from "./plan.js";

const words = z.string().trim().min(1).max(1_000).optional();

export const pauseSchema = z.strictObject({ by: words.describe("Who gives the order"), reason: words.describe("Why") });

export const muteSchema = pauseSchema
  .extend({
    for: durationSchema.optional().describe("How long it lasts, from 1s to 90d. With no `until` either, it has no end"),
    until: monitorSchema.shape.mutedUntil.describe("Instead of `for`: when it ends, in ledger time"),
  })
  .refine((body) => body.for === undefined || body.until === undefined, "Give either for or until");

export const resumeSchema = z.strictObject({
  catchUp: z
    .boolean()
    .default(true)
    .describe("Replays the ledgers of the pause. With false, the notice `monitor.unmatched` names them"),
});

/** The monitor that an order is for, and what the one who gives it knows. */
export interface Ordered {
  /** As it is defined, without the orders that stand. */
  readonly monitor: Monitor;
  readonly isInFile: boolean;
  readonly desired: DesiredState;
  readonly clock: Clock;
  /** When the newest ledger of its network closed, in Unix seconds, if that can be told. */
  readonly closeTime: () => Promise<number | undefined>;
  /** Throws if it no longer compiles. A paused monitor is not compiled, and one from a file would stop its network. */
  readonly prepareToResume: () => Promise<void>;
}

function controlStep({ monitor: { id }, desired }: Ordered, control: MonitorControl): Step {
  const row = controlRow(id, { ...desired.controlOf(id), ...control });
  return { write: (transaction) => new ResourceStore(transaction).write(row) };
}

/** Stores the definition without a key that would keep the monitor paused or muted. */
function stepWithout({ monitor: { id }, isInFile, desired }: Ordered, key: "paused" | "mutedUntil"): Step {
  if (isInFile) {
    const hint = `Take ${key} out of the file, and send the daemon SIGHUP.`;
    throw new InputError("read_only", `The config file sets ${key} for the monitor ${id}`, { hint });
  }
  const name = { kind: "monitors", id } as const;
  const body = { ...Object(desired.storedBody(name)), [key]: undefined };
  return { write: (transaction) => new ResourceStore(transaction).write({ ...name, body }) };
}

/** A mute ends by the ledger's time. Where no ledger has been seen, the host's stands in. */
async function ledgerTime({ closeTime, clock }: Ordered): Promise<number> {
  return (await closeTime()) ?? clock.date() / 1000;
}

export async function planPause(ordered: Ordered, order: z.output<typeof pauseSchema>): Promise<Step[]> {
  const { monitor, desired, clock } = ordered;
  return [controlStep(ordered, { paused: desired.controlOf(monitor.id)?.paused ?? { ...order, at: clock.date() } })];
}

export async function planResume(ordered: Ordered, { catchUp }: z.output<typeof resumeSchema>): Promise<Step[]> {
  const { monitor, desired } = ordered;
  if (!desired.asItRuns(monitor).paused) return [];
  const ofDefinition = monitor.paused ? [stepWithout(ordered, "paused")] : [];
  await ordered.prepareToResume();
  const mark = { network: monitor.network, mark: "catchUp", monitor: monitor.id } as const;
  const marking: Step = { write: (transaction) => new ReplayStore(transaction).setMark(mark, catchUp ? 0 : undefined) };
  return [controlStep(ordered, { paused: undefined }), ...ofDefinition, marking];
}

/** In Unix milliseconds. Undefined for a mute that has no end. */
async function endOf(ordered: Ordered, { for: length, until }: z.output<typeof muteSchema>) {
  if (length) return Math.max(ordered.clock.date(), (await ledgerTime(ordered)) * 1000) + secondsIn(length) * 1000;
  if (!until) return undefined;
  if (isMutedAt({ mutedUntil: until }, await ledgerTime(ordered))) return Date.parse(until);
  throw new InputError("invalid_option", `The mute cannot end at ${until}, which has passed`);
}

export async function planMute(ordered: Ordered, order: z.output<typeof muteSchema>): Promise<Step[]> {
  const endMs = await endOf(ordered, order);
  // A time zone can push the last day of the year 9999 beyond what the format holds.
  const until = endMs && endMs < Date.parse("9999-01-01") ? new Date(endMs).toISOString() : undefined;
  return [controlStep(ordered, { muted: { by: order.by, reason: order.reason, at: ordered.clock.date(), until } })];
}

export async function planUnmute(ordered: Ordered): Promise<Step[]> {
  const { monitor } = ordered;
  const isDefined = monitor.mutedUntil !== undefined && isMutedAt(monitor, await ledgerTime(ordered));
  return [controlStep(ordered, { muted: undefined }), ...(isDefined ? [stepWithout(ordered, "mutedUntil")] : [])];
}
