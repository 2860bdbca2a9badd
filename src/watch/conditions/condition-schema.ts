import { z } from "zod";
import { durationIn } from "../../chain/time-text.js";
import { assetToXdr, tryParseAddress } from "../../chain/xdr/address.js";
import { argsSchema, contractSchema, functionSchema, valueSchema } from "../../decode/specs/values/call-schemas.js";

export const CONDITIONS = ["absentFor", "rate", "read"] as const;
export type Condition = (typeof CONDITIONS)[number];

export const DEFAULT_EVERY_LEDGERS = 12;

const MAX_SECONDS = 90 * 86_400;
const NOT_A_DURATION = "must be a length of time from 1s to 90d, such as 45s, 10m, 12h or 7d";

/** Of a duration that the schema has passed. */
export function secondsIn(duration: string): number {
  return (durationIn(duration) ?? 0) / 1000;
}

export const durationSchema = z
  .string({ error: ({ input }) => (input === undefined ? undefined : NOT_A_DURATION) })
  .refine((text) => secondsIn(text) >= 1 && secondsIn(text) <= MAX_SECONDS, NOT_A_DURATION);

const holder = z
  .string()
  .refine((text) => ["account", "contract"].includes(tryParseAddress(text)?.kind ?? ""), "must be a G… or C… address");

const asset = z
  .string()
  .refine(assetToXdr, "must be native or CODE:ISSUER. For any other token, read its function balance");

const readSchema = z.union([
  z.strictObject({
    contractId: contractSchema.describe("The contract to call or read"),
    functionName: functionSchema.describe("A function to simulate"),
    args: argsSchema.optional().describe("Its arguments, as literals in a list or a map"),
  }),
  z.strictObject({
    contractId: contractSchema.describe("The contract to call or read"),
    key: valueSchema.describe(
      "A key in its persistent, temporary or instance storage, such as `Admin` or `[Balance, G…]`",
    ),
  }),
  z.strictObject({
    ttl: contractSchema.describe("A contract. Gives the ledgers until its instance or its code is archived"),
  }),
  z.strictObject({
    balance: holder.describe("An account or a contract. Gives its balance in stroops, reserves included"),
    asset: asset.optional().meta({ description: "The balance's asset, as `CODE:ISSUER`", default: "native" }),
  }),
]);

export type Read = z.output<typeof readSchema>;

/** The keys that turn a monitor into a condition. */
export const conditionShape = {
  absentFor: durationSchema
    .optional()
    .describe("Raises an alarm when nothing has matched for this long in ledger time, from `1s` to `90d`"),
  rate: z
    .strictObject({
      count: z.int().min(1).max(10_000).describe("How many matches raise the alarm"),
      within: durationSchema.describe("How far back matches count, from `1s` to `90d`"),
      by: z.string().optional().describe("An expression. Each of its values is counted apart, and has its own alarm"),
    })
    .optional()
    .describe("Raises an alarm while matches come too fast"),
  read: readSchema.optional().describe("What to read for `when`: a view call, a stored value, a TTL or a balance"),
  when: z.string().optional().describe("An expression over the `result` of `read`. The alarm holds while it is true"),
  everyLedgers: z
    .int()
    .min(1)
    .max(17_280)
    .optional()
    .meta({ description: "How often `read` is made", default: DEFAULT_EVERY_LEDGERS }),
};

type Keys = Partial<Record<keyof typeof conditionShape | (typeof OF_MATCHES)[number] | "startLedger", unknown>>;

const OF_MATCHES = ["select", "where"] as const;

/** Undefined for a monitor that sends its matches. */
export function conditionOf(monitor: Partial<Record<Condition, unknown>>): Condition | undefined {
  return CONDITIONS.find((key) => monitor[key] !== undefined);
}

/** The keys of a monitor that do not go with its others, each with the reason. */
export function clashingKeys(monitor: Keys): [key: string, message: string][] {
  const condition = conditionOf(monitor);
  const given = (keys: readonly (keyof Keys)[], message: string) =>
    keys.filter((key) => monitor[key] !== undefined).map((key): [string, string] => [key, message]);
  const others = CONDITIONS.filter((key) => key !== condition);
  const clashes = [
    ...given(others, `cannot go with ${condition}. Give each condition a monitor of its own`),
    ...given(condition ? ["startLedger"] : [], `cannot go with ${condition}, which is about the present`),
    ...(condition === "read"
      ? given(OF_MATCHES, "cannot go with read, which matches nothing. Its test goes in when")
      : given(["when", "everyLedgers"], "belongs to read. Matches are filtered with where")),
  ];
  if (condition === "read" && monitor.when === undefined)
    clashes.push(["read", "needs a when beside it, such as: result < 10000000"]);
  return clashes;
}
