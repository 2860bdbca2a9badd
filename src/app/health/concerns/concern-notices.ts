import { getOrAdd } from "../../../base/get-or-add.js";
import { CONCERN_ENDED, CONCERN_KINDS, isConcernType } from "../../../notify/concern-kinds.js";
import type { Notice } from "../../../notify/notice.js";
import { noticeMessage } from "../../../notify/outbox/message.js";
import { ConcernStore, type OpenIncident } from "../../../store/app/concern-store.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { type DaemonParts, hasSink } from "../findings/parts.js";
import type { ConcernList, Picture, Standing } from "./concern-list.js";
import { StoreAwayNotice } from "./store-away-notice.js";

/** How long a concern lasts untold before it is told from here. A stage that has its own notice gets longer for it. */
const TELL_AFTER_MS = { byReview: 60_000, byStage: 360_000 };

/** How long a concern must be gone before it counts as ended. */
const ENDED_AFTER_MS = {
  /** A notice is stored before what it tells of, and another replica may still see what one no longer does. */
  usual: 5_000,
  /** A daemon that has just started has yet to find what the one before it saw. */
  inherited: 120_000,
  /** A kind's own end waits up to a quarter of an hour for calm, and never comes for a sink that was removed. */
  paired: 1_200_000,
};
const MOST_PER_REVIEW = 500;

const kindOf = (type: string) => (isConcernType(type) ? CONCERN_KINDS[type] : undefined);

export function noticeOf({ finding, concern, foundAt }: Standing): Notice {
  const { type, workerId, data } = finding;
  const message = `${concern.message.replace(/\.$/, "")}. ${concern.hint}`;
  return { id: `${concern.id}:${foundAt}`, type, workerId, message, data };
}

/**
 * Keeps the notices true to the list: tells of each concern that no stage has told of, and resolves each incident whose
 * concern has ended. A notice has the same id on every replica, so all of them may do this.
 */
export class ConcernNotices {
  private readonly store: ConcernStore;
  private readonly storeAway: StoreAwayNotice;
  /** By concern that has a row or an incident, since when it has been gone. */
  private goneSince = new Map<string, number>();
  /** The concerns that have stood in this process's time. */
  private known = new Set<string>();
  /** Those whose daemon has stopped, which says nothing of their cause. */
  private orphans = new Set<string>();
  private readonly startedAt: number;

  constructor(
    private readonly parts: DaemonParts,
    private readonly concerns: ConcernList,
  ) {
    this.store = new ConcernStore(parts.context.database);
    this.storeAway = new StoreAwayNotice(parts);
    this.startedAt = parts.context.clock.date();
  }

  async review(): Promise<void> {
    const [gravest] = await this.concerns.list();
    if (await this.storeAway.look(gravest)) return;
    const picture = await this.concerns.picture();
    const incidents = await this.store.incidents();
    await this.tell(picture, new Set(incidents.map(({ concernId }) => concernId)));

    this.noteGone(picture, incidents);
    const byKey = new Map<string, OpenIncident[]>();
    for (const incident of incidents) getOrAdd(byKey, incident.key, () => []).push(incident);
    const isOver = ({ concernId, type, openedAt }: OpenIncident) =>
      this.hasEnded(concernId, openedAt, kindOf(type)?.endedBy ? ENDED_AFTER_MS.paired : 0);
    await this.resolve([...byKey.values()].filter((all) => all.every(isOver)).slice(0, MOST_PER_REVIEW));
    const ended = picture.vacant.filter(({ id, foundAt }) => this.hasEnded(id, foundAt));
    await this.store.remove(ended);
    if (ended.length > 0) this.concerns.outdate();
  }

  private async tell({ standing }: Picture, told: ReadonlySet<string>): Promise<void> {
    const { database, clock, events } = this.parts.context;
    const isDue = ({ concern, finding, foundAt, isInScope }: Standing) => {
      const { endedBy, isToldByReview } = CONCERN_KINDS[finding.type];
      const waitMs = isToldByReview ? TELL_AFTER_MS.byReview : TELL_AFTER_MS.byStage;
      // The stage that sends both notices of a pair decides what is a blip.
      return isInScope && !endedBy && !told.has(concern.id) && clock.date() - foundAt >= waitMs;
    };
    const due = [...standing.values()].filter(isDue).slice(0, MOST_PER_REVIEW);
    for (const [network, { context }] of this.parts.networks) {
      await context.storeNotices(database, due.filter(({ finding }) => finding.network === network).map(noticeOf));
    }
    if (due.length > 0) events.emit("queued");
  }

  private noteGone({ standing, vacant }: Picture, incidents: readonly OpenIncident[]): void {
    const now = this.parts.context.clock.now();
    const gone = [...vacant.map(({ id }) => id), ...incidents.map(({ concernId }) => concernId)].filter(
      (id) => !standing.has(id),
    );
    this.goneSince = new Map(gone.map((id) => [id, this.goneSince.get(id) ?? now]));
    this.orphans = new Set(vacant.filter(({ holder }) => holder).map(({ id }) => id));
    this.known = new Set([...standing.keys(), ...gone.filter((id) => this.known.has(id))]);
  }

  private hasEnded(id: string, beganAt: number, leastMs = 0): boolean {
    const isInherited = this.orphans.has(id) || (beganAt < this.startedAt && !this.known.has(id));
    const waitMs = Math.max(leastMs, isInherited ? ENDED_AFTER_MS.inherited : ENDED_AFTER_MS.usual);
    return this.parts.context.clock.now() - (this.goneSince.get(id) ?? Infinity) >= waitMs;
  }

  /** Each item has the rows of one incident, which several concerns may share. */
  private async resolve(incidents: readonly OpenIncident[][]): Promise<void> {
    if (incidents.length === 0) return;
    const { database, clock, events } = this.parts.context;
    const entries = incidents.flatMap((rows) => {
      const [first] = rows;
      const sinks = [...new Set(rows.flatMap((row) => row.sinks.filter((sink) => this.isOwedEnd(sink, row.type))))];
      if (!first || sinks.length === 0) return [];
      const notice = endNotice(first, rows.length, Math.max(...rows.map(({ openedAt }) => openedAt)));
      // In the stream of its beginning, so that no sink hears of the end first.
      return { message: { ...noticeMessage(first.network, notice, clock.date()), stream: first.stream }, sinks };
    });
    await new OutboxStore(database).append(entries);
    await this.store.closeIncidents(incidents.flatMap(([first]) => first?.key ?? []));
    events.emit("queued");
  }

  /**
   * A stage tells of single windows and ledgers, and a chat needs no word that each is over. A pager does, and so may
   * a webhook with a `body`, or another daemon's sink.
   */
  private isOwedEnd(name: string, type: string): boolean {
    if (!hasSink(this.parts, name)) return false;
    const sink: { type: string; body?: unknown } | undefined = this.parts.desired().listed.sinks[name];
    return !sink || sink.type === "pagerduty" || sink.body !== undefined || kindOf(type)?.isToldByReview === true;
  }
}

function endNotice({ concernId, key, type }: OpenIncident, count: number, openedAt: number): Notice {
  const others = count > 1 ? ` and ${count - 1} more` : "";
  return {
    id: `${key}:${openedAt}`,
    type: CONCERN_ENDED,
    message: `The concern ${concernId}${others} has ended`,
    data: { concern: concernId, kind: type, incident: key },
  };
}
