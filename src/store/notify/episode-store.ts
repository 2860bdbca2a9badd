import { type Episode, SINK_NOTICES, type SinkState, type Trouble } from "../../notify/outbox/episodes.js";
import type { Database } from "../database/database.js";
import { backlogsBy, NO_BACKLOG } from "./outbox-counts.js";
import type { OutboxTables } from "./outbox-tables.js";

/** An episode with those who heard of its start, and so are to hear of its end. */
export interface StoredEpisode extends Episode {
  readonly network: string;
  readonly listeners: readonly string[];
}

/** Reads the state of sinks, and keeps the latest episode of each trouble at each sink. */
export class EpisodeStore {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<OutboxTables>();
  }

  /** Reads the store once, and gives the state of any sink from that. */
  async states(): Promise<(sink: string) => SinkState> {
    const backlogs = await backlogsBy(this.database, "sink", SINK_NOTICES);
    const faults = await this.query
      .selectFrom("sink_faults as f")
      .innerJoin("lanes as l", (join) => join.onRef("l.stream", "=", "f.stream").onRef("l.sink", "=", "f.sink"))
      .select(["f.sink", "f.reason", "f.lasting", "l.pending"])
      .where("f.stream", "<>", SINK_NOTICES)
      .orderBy("f.since", "desc")
      .execute();
    const holds = await this.query.selectFrom("sink_holds").selectAll().orderBy("since", "desc").execute();

    return (sink) => {
      const { pending, dead } = backlogs.get(sink) ?? NO_BACKLOG;
      const own = faults.filter((fault) => fault.sink === sink);
      const lasting = own.find((fault) => fault.lasting === 1);
      const hold = holds.find((row) => row.sink === sink);
      // A hold that only a notice about a sink has met becomes news when other alerts wait behind it.
      const isHeld = hold && (lasting || (hold.lasting === 1 && (pending > 0 || own.length > 0)));
      const failure = isHeld
        ? { reason: hold.reason, hold: hold.probe_at === null ? ("stop" as const) : ("probe" as const) }
        : lasting && { reason: lasting.reason };
      return { sink, pending, dead, failure, isRetrying: own.some((fault) => fault.pending > 0) };
    };
  }

  /** The network and the error of one of the sink's newest alerts in this state. */
  async example(sink: string, state: "pending" | "dead") {
    const lanes = this.query.selectFrom("lanes").select("stream").where("sink", "=", sink);
    const lane = await lanes.where(state, ">", 0).where("stream", "<>", SINK_NOTICES).limit(1).executeTakeFirst();
    if (!lane) return undefined;
    return this.query
      .selectFrom("deliveries as d")
      .innerJoin("messages as m", "m.id", "d.message_id")
      .select(["m.network", "d.error"])
      .where((where) => where.and({ "d.state": state, "d.stream": lane.stream, "d.sink": sink }))
      .orderBy("d.seq", "desc")
      .limit(1)
      .executeTakeFirst();
  }

  async episodes(): Promise<(sink: string, trouble: Trouble) => StoredEpisode | undefined> {
    const rows = await this.query.selectFrom("sink_episodes").selectAll().execute();
    const bodies = new Map(rows.map(({ sink, trouble, body }) => [`${trouble} ${sink}`, body]));
    return (sink, trouble) => {
      const body = bodies.get(`${trouble} ${sink}`);
      return body === undefined ? undefined : (JSON.parse(body) as StoredEpisode);
    };
  }

  async save(sink: string, trouble: Trouble, episode: StoredEpisode): Promise<void> {
    const body = JSON.stringify(episode);
    await this.query
      .insertInto("sink_episodes")
      .values({ sink, trouble, body })
      .onConflict((conflict) => conflict.columns(["sink", "trouble"]).doUpdateSet({ body }))
      .execute();
  }
}
