import { z } from "zod";
import { selectorSchema, splitList } from "../../decode/selector.js";
import { orderedSpecSchema } from "../../decode/specs/spec-schema.js";
import { MAX_DECIMALS } from "../../notify/format/amounts.js";
import { SEVERITIES } from "../../notify/outbox/message.js";
import { templateSetting } from "../../notify/sinks/sink-kind.js";
import { clashingKeys, conditionShape } from "../conditions/condition-schema.js";

/** No colon, so that a monitor's stream cannot be mistaken for a worker's. */
export const idSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be up to 64 letters, digits, dots, dashes and underscores");

const fields = z.strictObject({
  id: idSchema.describe("Names the monitor"),
  network: z.string().describe("The network to watch"),
  spec: z
    .union([z.string().min(1), orderedSpecSchema])
    .optional()
    .describe(
      "A spec, its file, a catalog, a ready spec such as `blend`, or a name under `specs`. By default the catalogs and each named contract's own",
    ),
  select: selectorSchema(z).optional().describe("What to match, by default all that the spec declares"),
  where: z
    .string()
    .optional()
    .describe("An expression that a match must pass. It is checked against the spec on loading"),
  includeFailed: z.boolean().default(false).describe("Also matches what failed transactions attempted"),
  startLedger: z
    .int()
    .min(2)
    .max(0xffffffff)
    .optional()
    .describe("A ledger to look back from. By default the monitor starts at the next one"),
  ...conditionShape,
  addressFormat: z.enum(["strkey", "hex"]).default("strkey").describe("How addresses are written in alerts"),
  decimals: z
    .int()
    .min(0)
    .max(MAX_DECIMALS)
    .optional()
    .describe("The decimals for showing amounts, in place of the token's"),
  template: templateSetting.describe("A Mustache template for its messages, in place of its sinks'"),
  severity: z.enum(SEVERITIES).optional().describe("Goes into each alert. A pager takes `error` if there is none"),
  notify: z
    .array(z.string())
    .max(50)
    .default([])
    .describe("The sinks for its alerts. The API lists matches even without one"),
  maxBacklog: z
    .int()
    .min(1)
    .max(10_000_000)
    .default(100_000)
    .describe("With this many alerts waiting for a sink, the monitor is suspended for that sink"),
  paused: z.boolean().optional().describe("It matches nothing while this is true"),
  mutedUntil: z.iso
    .datetime({ offset: true, error: "must be a time with its zone, such as 2027-03-01T12:00:00Z" })
    .optional()
    .describe("A time such as `2027-03-01T12:00:00Z`, until which its alerts are listed but not sent"),
});

function refuseClashes(monitor: Parameters<typeof clashingKeys>[0], context: z.RefinementCtx): void {
  for (const [key, message] of clashingKeys(monitor)) context.addIssue({ code: "custom", path: [key], message });
}

export const monitorSchema = fields.superRefine(refuseClashes);

/** For a monitor that is tried and not stored, and so needs no id. */
export const unsavedMonitorSchema = fields.extend({ id: idSchema.default("dry-run") }).superRefine(refuseClashes);

export type Monitor = z.output<typeof monitorSchema> & {
  /** Tells a monitor that the API made from an earlier one of the same id. It is no part of a definition. */
  readonly incarnation?: string;
};

/** The `mutedUntil` of a mute that has no end. */
export const UNTIL_UNMUTED = "9999-12-31T23:59:59Z";

/** `time` is in Unix seconds. */
export function isMutedAt({ mutedUntil }: Pick<Monitor, "mutedUntil">, time: number): boolean {
  return mutedUntil !== undefined && time * 1000 < Date.parse(mutedUntil);
}

/** The lists that these monitors select by. */
export function listsOf(monitors: Iterable<Pick<Monitor, "select">>): string[] {
  return [...new Set(Array.from(monitors, ({ select }) => splitList(select).list ?? []).flat())];
}
