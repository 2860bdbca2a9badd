import { type RawBuilder, sql } from "kysely";
import { breathe } from "../../base/breathe.js";
import { type Database, unindexed } from "./database.js";

/** A test of one text column of a numbered table. The table needs an index that gives the rows that pass by `seq`. */
export interface Condition {
  readonly column: string;
  readonly test: (value: RawBuilder<string>) => RawBuilder<boolean>;
}

export interface Search {
  readonly table: string;
  readonly conditions: readonly Condition[];
  readonly order: "asc" | "desc";
  /** Only the rows that come after this number, in that order. */
  readonly past?: number | undefined;
  readonly most: number;
}

/** How many rows one statement may read in order to test them. */
export const ROWS_PER_STRETCH = 2_000;

/** True of every row. Some indexes are kept for the queries that say it, so that no other query takes them by mistake. */
const FOR_A_LIST = sql<boolean>`seq <> 0`;

/** A condition for each column that is given a value, or a list of them. */
export function conditionsOf(filter: Record<string, string | readonly string[] | undefined>): Condition[] {
  return Object.entries(filter).flatMap(([column, wanted]): Condition[] => {
    if (wanted === undefined) return [];
    if (typeof wanted === "string") return [{ column, test: (value) => sql`${value} = ${wanted}` }];
    return [{ column, test: (value) => (wanted.length > 0 ? sql`${value} in (${sql.join(wanted)})` : sql`1 = 0`) }];
  });
}

/** The condition in a form for which the database uses no index. */
export function rowByRow(table: string, { column, test }: Condition): RawBuilder<boolean> {
  return test(unindexed(`${table}.${column}`));
}

/** The numbers of the rows that meet one condition, read from its index alone. */
function indexed(database: Database, { table, order, past }: Search, condition: Condition | undefined) {
  let rows = database.tables<Record<string, { seq: number }>>().selectFrom(table).select("seq").orderBy("seq", order);
  if (condition) rows = rows.where(condition.test(sql.ref<string>(condition.column))).where(FOR_A_LIST);
  return past === undefined ? rows : rows.where("seq", order === "asc" ? ">" : "<", past);
}

/** The condition that the fewest of the next rows meet, and where a stretch of those ends: nowhere, if it has them all. */
async function nextStretch(database: Database, search: Search): Promise<{ leading?: Condition; end?: number }> {
  const { conditions, order } = search;
  if (conditions.length <= 1) return { leading: conditions[0] };
  let longest: { leading: Condition; end: number } | undefined;
  for (const leading of conditions) {
    const last = await indexed(database, search, leading)
      .limit(1)
      .offset(ROWS_PER_STRETCH - 1)
      .executeTakeFirst();
    if (!last) return { leading };
    const isLonger = !longest || (order === "asc" ? last.seq > longest.end : last.seq < longest.end);
    if (isLonger) longest = { leading, end: last.seq };
  }
  return longest ?? {};
}

/**
 * The numbers of the first rows that meet every condition. No index serves every combination of filters, and left to
 * itself SQLite may read a million rows in one statement, which holds up the process. So the rarest condition gives
 * a stretch of rows at a time, and the others are tested on those.
 */
export async function findRows(database: Database, search: Search): Promise<number[]> {
  const { table, conditions, order, most } = search;
  const found: number[] = [];
  for (let rest = search; ; ) {
    const { leading, end } = await nextStretch(database, rest);
    let rows = indexed(database, rest, leading).limit(most - found.length);
    if (end !== undefined) rows = rows.where("seq", order === "asc" ? "<=" : ">=", end);
    for (const other of conditions) if (other !== leading) rows = rows.where(rowByRow(table, other));
    for (const { seq } of await rows.execute()) found.push(seq);
    if (end === undefined || found.length === most) return found;
    rest = { ...search, past: end };
    await breathe();
  }
}
