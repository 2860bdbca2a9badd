import { sql } from "kysely";
import type { Page, PageQuery } from "../page.js";
import { MATCH, type Message } from "../watch/outbox/message.js";
import type { Database } from "./database.js";
import type { DeliveryState, OutboxTables } from "./outbox-tables.js";
import { pageBySeq } from "./paging.js";

export interface StoredMessage extends Message {
  /** Counts up in the order of commits. */
  readonly seq: number;
}

type MessageFilter = Partial<Pick<Message, "stream" | "type" | "network">>;

export interface DeliveryRecord {
  readonly id: number;
  readonly messageId: string;
  readonly stream: string;
  readonly sink: string;
  readonly state: DeliveryState;
  readonly attempts: number;
  readonly error: string | null;
  readonly updatedAt: number;
  readonly body: string;
}

/** Reads what the outbox holds, for people. */
export class OutboxHistory {
  private readonly query;

  constructor(database: Database) {
    this.query = database.tables<OutboxTables>();
  }

  private get allMessages() {
    return this.query.selectFrom("messages").select(["seq", "id", "stream", "type", "network", "body"]);
  }

  messages(filter: MessageFilter, page: PageQuery): Promise<Page<StoredMessage>> {
    return pageBySeq(this.messagesOf(filter), page, (row) => row);
  }

  /** All but the matches. The type is a literal so that the partial index is used. */
  notices(filter: MessageFilter, page: PageQuery): Promise<Page<StoredMessage>> {
    return pageBySeq(this.messagesOf(filter).where("type", "<>", sql.lit(MATCH)), page, (row) => row);
  }

  private messagesOf({ stream, type, network }: MessageFilter) {
    return this.allMessages.where((where) => where.and({ stream, type, network }));
  }

  /** Oldest first, for a live stream that resumes. */
  messagesAfter(seq: number, limit: number): Promise<StoredMessage[]> {
    return this.allMessages.where("seq", ">", seq).orderBy("seq").limit(limit).execute();
  }

  deliveries(
    { state, stream, sink }: { state?: DeliveryState; stream?: string; sink?: string },
    page: PageQuery,
  ): Promise<Page<DeliveryRecord>> {
    const rows = this.query
      .selectFrom("deliveries as d")
      .innerJoin("messages as m", "m.id", "d.message_id")
      .select(["d.seq", "d.message_id as messageId", "d.stream", "d.sink", "d.state", "d.attempts", "d.error"])
      .select(["d.updated_at as updatedAt", "m.body"])
      .where((where) => where.and({ "d.state": state, "d.stream": stream, "d.sink": sink }));
    return pageBySeq(rows, page, ({ seq, ...row }) => ({ id: seq, ...row }), "d.seq");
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
