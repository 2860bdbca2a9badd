import { z } from "zod";
import { accountSchema, ledgerSchema, MAX_LEDGER, workerIdSchema } from "../../workers/definition/field-schemas.js";

const MAX_ENTRIES = 100_000;

const hash = z.string().regex(/^[0-9a-f]{64}$/, "must be a SHA-256 hash in lower-case hex");
const about = { worker: workerIdSchema, previous: hash };

const entrySchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("revision"), ...about, revision: hash, from: ledgerSchema }),
  z.strictObject({
    type: z.literal("ending"),
    ...about,
    revision: hash,
    until: z.int().min(0).max(MAX_LEDGER).nullable(),
  }),
  z.strictObject({ type: z.literal("breaker"), ...about, open: z.boolean() }),
  z.strictObject({ type: z.literal("restart"), replaces: z.string().regex(/^[0-9a-f]{0,128}$/), previous: hash }),
]);

/** A log as a manifest has it. `network` is a name in the same manifest. */
export const publishedLogSchema = z.strictObject({
  network: z.string().min(1),
  operator: accountSchema,
  entries: z.array(entrySchema).max(MAX_ENTRIES),
  anchors: z.array(z.strictObject({ hash, ledger: ledgerSchema, transaction: hash.optional() })).max(MAX_ENTRIES),
});

export type PublishedLog = z.output<typeof publishedLogSchema>;
