import { sql } from "kysely";
import type { Page, PageQuery } from "../../base/page.js";
import { MATCH, type Message } from "../../notify/outbox/message.js";
import type { Lane } from "../../notify/outbox/outbox.js";
import type { Database } from "../database/database.js";
import { type Condition, conditionsOf } from "../database/find-rows.js";
import { filteredPage } from "../database/paging.js";
import type { DeliveryState, OutboxTables } from "./outbox-tables.js";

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
      .select(["error", "updated_at as updatedAt", "m.body"]);
    const conditions = conditionsOf({ state, stream, sink });
    return filteredPage(this.database, { table: "deliveries", conditions }, rows, page, (row) => row);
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
