import { randomUUID } from "node:crypto";
import type { LedgerStamp } from "../../../chain/ledger/views.js";
import { DeclarationStore } from "../../../store/app/declaration-store.js";
import type { Database } from "../../../store/database/database.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { type BookName, ConditionStore } from "../../../store/watch/condition-store.js";
import { AlarmBook } from "../../../watch/conditions/alarm-book.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";

type Monitors = ReadonlyMap<string, Monitor>;

/** An alarm book with its way from and to the store. */
export class StoredBook extends AlarmBook {
  private constructor(
    network: string,
    private readonly name: BookName,
    stored: ConstructorParameters<typeof AlarmBook>[1],
  ) {
    super(network, stored, randomUUID);
  }

  static async load(database: Database, network: string, name: BookName): Promise<StoredBook> {
    return new StoredBook(network, name, await new ConditionStore(database).load(network, name));
  }

  /** `all` are the network's monitors. One that now belongs in another book, or in none, has been changed. */
  async reconcileWith(database: Database, all: Monitors, gaps: number, at: LedgerStamp) {
    const isAbsent = [...this.states.keys()].some((id) => !all.has(id));
    const mayReturn = new Set(isAbsent ? await new DeclarationStore(database).unmatched(this.network) : []);
    const isOwn = ({ absentFor, rate, read }: Monitor) => Boolean(this.name === "reads" ? read : (absentFor ?? rate));
    return this.reconcile({ monitors: all, isOwn, mayReturn, gaps }, at);
  }

  /** Stores what has changed, with the alerts that tell of it. Says whether there were any. */
  async save(transaction: Database, all: Monitors, exists: (sink: string) => boolean, now: LedgerStamp) {
    const hasAlarms = [...this.states.values()].some(({ alarmed }) => alarmed.size > 0);
    const backlogs = hasAlarms ? await new OutboxHistory(transaction).backlogs() : [];
    const waiting = new Map(backlogs.map(({ stream, sink, pending, dead }) => [`${stream} ${sink}`, pending + dead]));
    const isFull = ({ id, maxBacklog }: Monitor, sink: string) => (waiting.get(`${id} ${sink}`) ?? 0) >= maxBacklog;
    const entries = this.takeMessages(all, { isFull, exists }, now);
    await new OutboxStore(transaction).append(entries);
    await new ConditionStore(transaction).save(this.network, this.name, this);
    return entries.length > 0;
  }
}
