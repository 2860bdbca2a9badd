import { hash } from "node:crypto";
import { getOrAdd } from "../../base/get-or-add.js";
import { inPieces } from "../../base/in-pieces.js";
import { toJson } from "../../chain/xdr/json.js";
import type { AlarmBook, StoredCondition } from "../../watch/conditions/alarm-book.js";
import type { Head, Tally } from "../../watch/conditions/condition-state.js";
import type { Database } from "../database/database.js";
import { ROWS_PER_STATEMENT } from "../notify/outbox-append.js";

/** Conditions on matches are stored with the source's cursor, and reads by a loop of their own. */
export type BookName = "matches" | "reads";

interface Tables {
  conditions: { network: string; book: BookName; monitor: string; slot: string; body: string };
}

/** A slot's first letter says what it holds, so that the alarms can be read without every count. */
const HEAD = "head";
const slotsOf = (key: string | undefined) => {
  const name = key === undefined ? "" : hash("sha256", JSON.stringify(key)).slice(0, 32);
  return { alarmed: `alarm:${name}`, quiet: `tally:${name}` };
};

/** Has a row for each monitor with a condition, and one for each of its tallies. */
export class ConditionStore {
  private readonly query;

  constructor(database: Database) {
    this.query = database.tables<Tables>();
  }

  async load(network: string, book: BookName): Promise<StoredCondition[]> {
    return gather(await this.rows.where("network", "=", network).where("book", "=", book).execute());
  }

  /** A network's conditions, with only the tallies that have an alarm. */
  async overview(network: string): Promise<StoredCondition[]> {
    return gather(await this.rows.where("network", "=", network).where("slot", "<=", HEAD).execute());
  }

  /** Call it in a transaction. If that fails, the book has to be loaded again. */
  async save(network: string, name: BookName, book: AlarmBook): Promise<void> {
    const rowsOf = (monitor: string) =>
      this.query.deleteFrom("conditions").where((row) => row.and({ network, book: name, monitor }));
    for (const monitor of book.ended) await rowsOf(monitor).execute();
    book.ended.clear();
    for (const state of book.states.values()) {
      const { monitor, head, unsavedKeys } = state;
      const rowOf = (slot: string, body: Head | Tally) => ({ network, book: name, monitor, slot, body: toJson(body) });
      const replace = async (slots: string[], rows: Tables["conditions"][]) => {
        await rowsOf(monitor).where("slot", "in", slots).execute();
        if (rows.length > 0) await this.query.insertInto("conditions").values(rows).execute();
      };
      if (state.isHeadUnsaved) await replace([HEAD], [rowOf(HEAD, head)]);
      for (const keys of inPieces(unsavedKeys, ROWS_PER_STATEMENT)) {
        const tallies = keys.flatMap((key) => state.get(key) ?? []);
        await replace(
          keys.flatMap((key) => Object.values(slotsOf(key))),
          tallies.map((tally) => rowOf(slotsOf(tally.key)[tally.alarm ? "alarmed" : "quiet"], tally)),
        );
      }
      state.isHeadUnsaved = false;
      unsavedKeys.clear();
    }
  }

  private get rows() {
    return this.query.selectFrom("conditions").select(["book", "monitor", "slot", "body"]);
  }
}

function gather(rows: readonly Omit<Tables["conditions"], "network">[]): StoredCondition[] {
  const tallies = new Map<string, Tally[]>();
  const talliesOf = (book: string, monitor: string) => getOrAdd(tallies, `${book}:${monitor}`, () => []);
  return rows.flatMap(({ book, monitor, slot, body }) => {
    if (slot === HEAD) return { monitor, head: JSON.parse(body), tallies: talliesOf(book, monitor) };
    talliesOf(book, monitor).push(JSON.parse(body));
    return [];
  });
}
