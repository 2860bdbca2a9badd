import { sql } from "kysely";
import type { Page, PageQuery } from "../../base/page.js";
import { MATCH, type Message } from "../../notify/outbox/message.js";
import type { Lane } from "../../notify/outbox/outbox.js";
import type { Database } from "../database/database.js";
import { type Condition, conditionsOf } from "../database/find-rows.js";
import { cursorOf, filteredPage } from "../database/paging.js";
import type { DeliveryState, OutboxTables } from "./outbox-tables.js";
import { findMatches, type MatchSearch } from "./search/find-matches.js";

export interface StoredMessage extends Message {
  /** Counts up in the order of commits. */
  readonly seq: number;
}

type MessageFilter = Partial<Pick<Message, "stream" | "type" | "network">>;

/** The type is a literal so that the partial index is used. */
const IS_NOTICE: Condition = { column: "type", test: (type) => sql`${type} <> ${sql.lit(MATCH)}` };

/** Reads what the outbox holds, for people. */
export class OutboxHistory {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<OutboxTables>();
  }

  private get allMessages() {
    return this.query.selectFrom("messages").select(["seq", "id", "stream", "type", "network", "body"]);
  }

  messages(filter: MessageFilter, page: PageQuery): Promise<Page<StoredMessage>> {
    return this.messagesWhere(filter, [], page);
  }

  /** Newest first, by when they were stored. */
  async matches(search: MatchSearch, page: PageQuery): Promise<Page<StoredMessage>> {
    const { monitor, network, ...sought } = search;
    if (Object.values(sought).every((value) => value === undefined)) {
      return this.messages({ type: MATCH, stream: monitor, network }, page);
    }
    const { limit } = page;
    const items: StoredMessage[] = [];
    for await (const numbers of findMatches(this.database, search, cursorOf(page.before) ?? Number.MAX_SAFE_INTEGER)) {
      while (numbers.length > 0 && items.length <= limit) {
        const next = this.allMessages.where("seq", "in", numbers.splice(0, limit + 1));
        items.push(...(await next.orderBy("seq", "desc").execute()));
      }
      if (items.length > limit) return { items: items.slice(0, limit), next: String(items[limit - 1]?.seq) };
    }
    return { items };
  }

  /** All but the matches. */
  notices(filter: MessageFilter, page: PageQuery): Promise<Page<StoredMessage>> {
    return this.messagesWhere(filter, [IS_NOTICE], page);
  }

  private messagesWhere({ stream, type, network }: MessageFilter, more: readonly Condition[], page: PageQuery) {
    const conditions = [...more, ...conditionsOf({ stream, type, network })];
    return filteredPage(this.database, { table: "messages", conditions }, this.allMessages, page, (row) => row);
  }

  /** Oldest first, for a live stream that resumes. */
  messagesAfter(seq: number, limit: number): Promise<StoredMessage[]> {
    return this.allMessages.where("seq", ">", seq).orderBy("seq").limit(limit).execute();
  }

  deliveries({ state, stream, sink }: Partial<Lane> & { state?: DeliveryState }, page: PageQuery) {
    const rows = this.query
      .selectFrom("deliveries")
      .innerJoin("messages as m", "m.id", "message_id")
      .select(["deliveries.seq as id", "message_id as messageId", "deliveries.stream", "sink", "state", "attempts"])
      .select(["error", "updated_at as updatedAt", "m.network", "m.body"]);
    const conditions = conditionsOf({ state, stream, sink });
    return filteredPage(this.database, { table: "deliveries", conditions }, rows, page, (row) => row);
  }

  /** The sink of a dead letter, if there is one with this id. */
  async sinkOfDead(id: number): Promise<string | undefined> {
    const delivery = this.query.selectFrom("deliveries").select(["sink", "state"]).where("seq", "=", id);
    const found = await delivery.executeTakeFirst();
    return found?.state === "dead" ? found.sink : undefined;
  }

  /** Why the sink is failing, or else why it refused its newest dead letter. */
  async lastError(sink: string): Promise<string | undefined> {
    const faults = this.query.selectFrom("sink_faults").select("reason").where("sink", "=", sink);
    const fault = await faults.orderBy("since", "desc").limit(1).executeTakeFirst();
    if (fault) return fault.reason;
    return (await this.deliveries({ state: "dead", sink }, { limit: 1 })).items[0]?.error ?? undefined;
  }

  /** The lanes that hold anything undelivered. */
  backlogs(): Promise<{ stream: string; sink: string; pending: number; dead: number }[]> {
    return this.query
      .selectFrom("lanes")
      .select(["stream", "sink", "pending", "dead"])
      .where((where) => where.or([where("pending", ">", 0), where("dead", ">", 0)]))
      .execute();
  }
}
