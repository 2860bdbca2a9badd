import { z } from "zod";
import { filterSchema, listOf, MAX_PAGE } from "../schemas/envelope.js";

type Input = Partial<Record<"params" | "querystring" | "headers" | "body", z.ZodType>>;

const paging = {
  limit: z.coerce.number().int().min(1).max(MAX_PAGE).default(50),
  before: filterSchema.describe("The `next` of the page before"),
};

/** Declares a route that answers 200. Requests are checked by `input`, and /openapi.json shows all of it. */
export function answers<Answer, Given extends Input = object>(
  tag: string,
  summary: string,
  answer: Answer,
  input = {} as Given,
) {
  return { schema: { tags: [tag], summary, ...input, response: { 200: answer } } };
}

/** Declares a paged list. A misspelt filter is refused, since ignoring it would give more than was asked for. */
export function lists<Item extends z.ZodType, Filters extends z.ZodRawShape, Given extends Input = object>(
  tag: string,
  summary: string,
  item: Item,
  filters: Filters,
  input = {} as Given,
) {
  const page = listOf(item).extend({ next: z.string().optional().describe("Absent on the last page") });
  return answers(tag, summary, page, { ...input, querystring: z.strictObject({ ...paging, ...filters }) });
}
