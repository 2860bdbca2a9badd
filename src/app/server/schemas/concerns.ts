import { z } from "zod";

/** The most concerns that one answer holds. */
export const MAX_CONCERNS = 200;

export const subjectKindSchema = z.enum([
  "daemon",
  "network",
  "monitor",
  "sink",
  "worker",
  "backstop",
  "list",
  "spec",
  "account",
]);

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

export type Concern = z.output<typeof concernSchema>;
export type SubjectKind = z.output<typeof subjectKindSchema>;
