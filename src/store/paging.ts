import { type SelectQueryBuilder, sql } from "kysely";
import { InputError } from "../errors.js";
import type { Page, PageQuery } from "../page.js";

/** One page of a numbered table, newest first. Name the column in full when the query has a join. */
export async function pageBySeq<Tables, From extends keyof Tables, Row extends { seq: number }, Item>(
  query: SelectQueryBuilder<Tables, From, Row>,
  { limit, before }: PageQuery,
  toItem: (row: Row) => Item,
  column = "seq",
): Promise<Page<Item>> {
  if (before !== undefined && !/^\d{1,15}$/.test(before)) {
    throw new InputError("invalid_cursor", "`before` must be the `next` of an earlier page");
  }
  const seq = sql.ref(column);
  const bounded = before === undefined ? query : query.where(seq, "<", Number(before));
  const rows = await bounded
    .orderBy(seq, "desc")
    .limit(limit + 1)
    .execute();
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(toItem), ...(last && { next: String(last.seq) }) };
}
