import { z } from "zod";
import { SUBJECT_KINDS } from "../../../notify/concern-kinds.js";

/** The most concerns that one answer holds. */
export const MAX_CONCERNS = 200;

export const subjectKindSchema = z.enum(SUBJECT_KINDS);

export const concernSchema = z.object({
  id: z.string().describe("The same for as long as the concern lasts. The part before the first colon is its kind"),
  severity: z
    .enum(["warning", "critical"])
    .describe("`critical` is work that is not being done; `warning` may become that"),
  subject: z.object({ kind: subjectKindSchema, id: z.string() }).describe("What it is about"),
  message: z.string().describe("What is wrong, with the cause"),
  since: z.int().describe("When it began, in Unix milliseconds"),
  hint: z.string().describe("The next step"),
  acknowledgeable: z.literal(true).optional().describe("Set on a past loss, which has no cause left to mend"),
});

export const concernCountSchema = concernSchema.pick({ severity: true }).extend({
  subject: subjectKindSchema.describe("The kind of subject"),
  count: z.int(),
});

export type ConcernCount = z.output<typeof concernCountSchema>;
export type Concern = z.output<typeof concernSchema>;
export type SubjectKind = z.output<typeof subjectKindSchema>;
