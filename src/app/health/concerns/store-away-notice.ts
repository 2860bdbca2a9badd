import { messageOf } from "../../../base/errors.js";
import type { Notice } from "../../../notify/notice.js";
import { incidentOf } from "../../../notify/outbox/incidents.js";
import { noticeMessage } from "../../../notify/outbox/message.js";
import { alertOf, Sender } from "../../../notify/outbox/sender.js";
import type { Receipts } from "../../../notify/sinks/sink.js";
import { ConcernStore, type OpenIncident } from "../../../store/app/concern-store.js";
import { listenersOf } from "../../engine/sinks/sink-listeners.js";
import type { Concern } from "../../server/schemas/concerns.js";
import { type DaemonParts, firstNetwork } from "../findings/parts.js";

const TYPE = "daemon.store_away";
/** A failover of the database is over sooner. It is also the pause before a sink that refused is tried again. */
const AWAY_MS = 60_000;

/** Receipts are kept in the store. Without them, a retry may repeat the notice to some of a sink's recipients. */
const NO_RECEIPTS: Receipts = { find: async () => [], add: async () => {}, async *overtakenBy() {} };

/** The outbox is in the store, so this one notice goes straight to the sinks. Its end goes through the outbox. */
export class StoreAwayNotice {
  private told: OpenIncident | undefined;
  private triedAt = -Infinity;

  constructor(private readonly parts: DaemonParts) {}

  /** Is shown the gravest concern, and says whether that is the store's. */
  async look(concern: Concern | undefined): Promise<boolean> {
    const { database, clock } = this.parts.context;
    if (!concern?.id.startsWith(`${TYPE}:`)) {
      if (this.told) await new ConcernStore(database).openIncident(this.told);
      this.told = undefined;
      return false;
    }
    if (clock.date() - concern.since >= AWAY_MS && clock.now() - this.triedAt >= AWAY_MS) await this.send(concern);
    return true;
  }

  private async send({ id, since, message: cause, hint }: Concern): Promise<void> {
    const { clock, logger, signal } = this.parts.context;
    this.triedAt = clock.now();
    const network = firstNetwork(this.parts);
    const notice: Notice = { id: `${id}:${since}`, type: TYPE, message: `${cause}. ${hint}` };
    const message = noticeMessage(network, notice, clock.date());
    const sinks = new Set(this.told?.sinks);
    const sendTo = async (sink: string) => {
      const route = this.parts.sinks.current.get(sink);
      if (!route || sinks.has(sink)) return;
      await new Sender(route).send([alertOf(message)], signal, NO_RECEIPTS).then(
        () => sinks.add(sink),
        (error: unknown) => logger.warn({ sink, error: messageOf(error) }, "Cannot tell a sink that the store is away"),
      );
    };
    await Promise.all(listenersOf(notice, network, this.parts.desired()).map(sendTo));
    const { key } = incidentOf(message);
    this.told = { concernId: id, key, type: TYPE, network, stream: message.stream, sinks: [...sinks], openedAt: since };
  }
}
