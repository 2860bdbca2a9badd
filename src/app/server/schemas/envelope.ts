import { z } from "zod";

export const MAX_PAGE = 200;

/** A value to filter by. PostgreSQL's text has no room for a zero byte. */
export const nameSchema = z.string().regex(/^[ -~]{1,200}$/, "must be 1 to 200 printable characters");

export const filterSchema = nameSchema.optional();

export const digitsSchema = z.string().regex(/^\d{1,15}$/, "must be a whole number");

export const idParams = z.object({ id: nameSchema });

export function listOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item) });
}

export const errorSchema = z.object({
  error: z.object({
    code: z.string().describe("Stable, unlike the message"),
    message: z.string(),
    hint: z.string().optional(),
  }),
});

export type ApiError = z.output<typeof errorSchema>;
export type List<Item> = { items: Item[] };
export type Page<Item> = List<Item> & { next?: string };

export const txHashSchema = z.string().regex(/^[0-9a-fA-F]{64}$/, "must be a transaction's hash: 64 hex digits");
