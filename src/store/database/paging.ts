import { type SelectQueryBuilder, sql } from "kysely";
import { InputError } from "../../base/errors.js";
import type { Page, PageQuery } from "../../base/page.js";
import type { Database } from "./database.js";
import { findRows, rowByRow, type Search } from "./find-rows.js";

export function cursorOf(before: string | undefined): number | undefined {
  if (before === undefined) return undefined;
  if (/^\d{1,15}$/.test(before)) return Number(before);
  throw new InputError("invalid_cursor", "`before` must be the `next` of an earlier page");
}

/** One page of a numbered table, newest first. */
export async function pageBySeq<Tables, From extends keyof Tables, Row extends { seq: number }, Item>(
  query: SelectQueryBuilder<Tables, From, Row>,
  { limit, before }: PageQuery,
  toItem: (row: Row) => Item,
): Promise<Page<Item>> {
  const past = cursorOf(before);
  const seq = sql.ref("seq");
  const bounded = past === undefined ? query : query.where(seq, "<", past);
  const rows = await bounded
    .orderBy(seq, "desc")
    .limit(limit + 1)
    .execute();
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(toItem), ...(last && { next: String(last.seq) }) };
}

/** One page of a table that grows large and has several filters. `query` selects from it by its own name, unfiltered. */
export async function filteredPage<Tables, From extends keyof Tables, Row, Item>(
  database: Database,
  { table, conditions }: Pick<Search, "table" | "conditions">,
  query: SelectQueryBuilder<Tables, From, Row>,
  { limit, before }: PageQuery,
  toItem: (row: Row) => Item,
): Promise<Page<Item>> {
  const found = await findRows(database, { table, conditions, order: "desc", past: cursorOf(before), most: limit + 1 });
  if (found.length === 0) return { items: [] };
  const seq = sql.ref(`${table}.seq`);
  let rows = query.where(seq, "in", found.slice(0, limit)).orderBy(seq, "desc");
  // A row's state can change between the two reads.
  for (const condition of conditions) rows = rows.where(rowByRow(table, condition));
  const items = (await rows.execute()).map(toItem);
  return { items, ...(found.length > limit && { next: String(found[limit - 1]) }) };
}
