// What is kept of a monitor beside its definition, so that it holds for one from a config file too. It is stored with
// the API's resources, and so no replica commits a ledger before it has taken on a pause or a mute.
import { z } from "zod";
import type { StoredResource } from "../../../store/app/resource-store.js";
import { type Monitor, UNTIL_UNMUTED } from "../../../watch/monitors/monitor-schema.js";

const KIND = "monitor-controls";

const order = z.object({ by: z.string().optional(), reason: z.string().optional(), at: z.int() });

const controlSchema = z.object({
  incarnation: z.string().optional(),
  paused: order.optional(),
  muted: order.extend({ until: z.iso.datetime().optional() }).optional(),
});

export type MonitorControl = z.output<typeof controlSchema>;

/** Without a control, the row is removed. */
export function controlRow(id: string, control: MonitorControl | undefined): StoredResource {
  return { kind: KIND, id, body: control };
}

/** By monitor. */
export function controlsIn(rows: readonly StoredResource[]): Map<string, MonitorControl> {
  const controls = new Map<string, MonitorControl>();
  for (const { kind, id, body } of rows) {
    const control = kind === KIND ? controlSchema.safeParse(body).data : undefined;
    if (control) controls.set(id, control);
  }
  return controls;
}

/** The monitor as it runs. Of two mutes, the one that ends later counts. */
export function withControl(monitor: Monitor, control: MonitorControl | undefined): Monitor {
  if (!control) return monitor;
  const { incarnation, paused, muted } = control;
  const until = muted && (muted.until ?? UNTIL_UNMUTED);
  const isLater = until && (!monitor.mutedUntil || Date.parse(until) > Date.parse(monitor.mutedUntil));
  return {
    ...monitor,
    ...(incarnation && { incarnation }),
    ...(paused && { paused: true }),
    ...(isLater && { mutedUntil: until }),
  };
}
