import type { Generated } from "kysely";
import { breathe } from "../../base/breathe.js";
import { ENTRY_BYTES } from "../../decode/matching/address-set.js";
import type { Database } from "../database/database.js";

interface Tables {
  lists: ListHead;
  list_changes: { seq: Generated<number>; list: string; removes: number; entries: string };
}

/** A list is what its changes from `first` through `last` leave. Rewriting it drops them, and starts at a new `first`. */
export interface ListHead {
  id: string;
  first: number;
  last: number;
  /** How many changes that is. */
  rows: number;
  /** How many addresses they leave. */
  size: number;
  /** The digest of the addresses that a config last gave it. */
  file: string | null;
}

/** Packed entries of an `AddressSet`. Those to remove are all on the list, and none of those to add is. */
export interface ListEdit {
  readonly remove?: Buffer;
  readonly add?: Buffer;
}

const BYTES_PER_ROW = 2_000 * ENTRY_BYTES;
const ROWS_PER_PAGE = 50;
const EMPTY = { first: 0, last: 0, rows: 0, size: 0 };

/** Named lists of addresses, each as a log of changes, so that neither making one nor following one reads the rest. */
export class ListStore {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<Tables>();
  }

  /** Every write needs this lock, under which changes commit in the order of their numbers. */
  locked<T>(work: (store: ListStore) => Promise<T>): Promise<T> {
    return this.database.exclusively("lists", (transaction) => work(new ListStore(transaction)));
  }

  async heads(ids: readonly string[]): Promise<Map<string, ListHead>> {
    const rows = await this.query.selectFrom("lists").selectAll().where("id", "in", ids).execute();
    return new Map(rows.map((row) => [row.id, row]));
  }

  async head(id: string): Promise<ListHead | undefined> {
    return (await this.heads([id])).get(id);
  }

  /** Some of a list's changes after one and through another. It gives none if the list has been rewritten since. */
  async changes(id: string, after: number, through: number): Promise<(ListEdit & { seq: number })[]> {
    const rows = await this.query
      .selectFrom("list_changes")
      .select(["seq", "removes", "entries"])
      .where("list", "=", id)
      .where("seq", ">", after)
      .where("seq", "<=", through)
      .orderBy("seq")
      .limit(ROWS_PER_PAGE)
      .execute();
    return rows.map(({ seq, removes, entries }) => ({
      seq,
      [removes ? "remove" : "add"]: Buffer.from(entries, "base64"),
    }));
  }

  async append(id: string, { remove, add }: ListEdit): Promise<void> {
    const head = await this.head(id);
    const numbers = [...(await this.insert(id, remove, 1)), ...(await this.insert(id, add, 0))];
    const [first] = numbers;
    if (first === undefined) return;
    const grown = { last: numbers.at(-1) ?? first, rows: (head?.rows ?? 0) + numbers.length };
    const size = (head?.size ?? 0) + ((add?.length ?? 0) - (remove?.length ?? 0)) / ENTRY_BYTES;
    await this.saveHead({ id, file: null, ...head, first: head?.first || first, ...grown, size });
  }

  /** With no entries, it is left empty. */
  async rewrite(id: string, entries: Buffer | undefined, file: string | null): Promise<void> {
    await this.drop(id);
    await this.saveHead({ id, ...EMPTY, file });
    await this.append(id, { add: entries });
  }

  async setFile(id: string, file: string): Promise<void> {
    await this.saveHead({ id, ...EMPTY, ...(await this.head(id)), file });
  }

  async drop(id: string): Promise<void> {
    await this.query.deleteFrom("list_changes").where("list", "=", id).execute();
    await this.query.deleteFrom("lists").where("id", "=", id).execute();
  }

  /** The lists that have more changes than this. */
  async longerThan(rows: number): Promise<string[]> {
    return (await this.query.selectFrom("lists").select("id").where("rows", ">", rows).execute()).map(({ id }) => id);
  }

  private async insert(list: string, packed: Buffer | undefined, removes: number): Promise<number[]> {
    const numbers: number[] = [];
    for (let at = 0; packed && at < packed.length; at += BYTES_PER_ROW) {
      const row = { list, removes, entries: packed.toString("base64", at, at + BYTES_PER_ROW) };
      const { seq } = await this.query
        .insertInto("list_changes")
        .values(row)
        .returning("seq")
        .executeTakeFirstOrThrow();
      numbers.push(seq);
      await breathe();
    }
    return numbers;
  }

  private async saveHead(head: ListHead): Promise<void> {
    const insert = this.query.insertInto("lists").values(head);
    await insert.onConflict((conflict) => conflict.column("id").doUpdateSet(head)).execute();
  }
}
