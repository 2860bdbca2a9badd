import { InputError } from "../../../base/errors.js";
import type { Notice } from "../../../notify/notice.js";
import { noticeMessage } from "../../../notify/outbox/message.js";
import type { Declarations } from "../../../store/app/declaration-store.js";
import { type Declaration, DeclarationStore } from "../../../store/app/declaration-store.js";
import type { Database } from "../../../store/database/database.js";
import { listsOf } from "../../../watch/monitors/monitor-schema.js";
import { newHolderId } from "../../../watch/source/holder.js";
import { queueNotices } from "../../health/concerns/store-notices.js";
import { today } from "../../health/notice-day.js";
import type { EngineContext } from "../context.js";
import type { Step } from "../plan/plan.js";
import type { Change, DesiredState } from "../resources/desired-state.js";
import { pathOf } from "../resources/resources.js";
import {
  type Conflict,
  conflictError,
  conflictsOf,
  daemonWith,
  declarationOf,
  describeConflict,
  fingerprintsOf,
} from "./declaration.js";
import { leaseTimes } from "./operator-lease.js";
import { unmatchedNotice } from "./peer-monitors.js";

/** Replicas may differ for this long in silence, which a rolling restart fits in. */
const ROLLOUT_MS = 300_000;

/** Publishes what this daemon's file declares, and follows what the other daemons on the store have published. */
export class Peers {
  current: Declarations = { version: "", declarations: [] };
  readonly holder = newHolderId();
  private own: Declaration | undefined;
  private renewedAt = 0;
  private compared: readonly unknown[] = [];
  /** By description. */
  private conflicts = new Map<string, { conflict: Conflict; since: number; toldOnDay?: number; notice?: Notice }>();

  constructor(
    private readonly context: EngineContext,
    private readonly operator: string | null,
  ) {}

  /**
   * The step that publishes a file. Throws if a daemon with another key uses one of its ids for something else, as the
   * step does if that has come about since.
   */
  async declare(desired: DesiredState): Promise<Step> {
    const own = await declarationOf(desired, this.operator);
    const refuseConflicts = async (database: Database) => {
      const { declarations } = await new DeclarationStore(database).others(this.holder, { running: true });
      const strangers = declarations.filter(({ operator }) => operator !== this.operator);
      const [conflict] = await conflictsOf(own, strangers, desired);
      if (conflict) throw conflictError(conflict);
    };
    await refuseConflicts(this.context.database);
    return {
      write: async (transaction) => {
        await refuseConflicts(transaction);
        await this.publish(transaction, own);
        await this.withdrawLapsed(transaction);
      },
      stored: () => {
        this.own = own;
        this.renewedAt = this.context.clock.now();
      },
    };
  }

  /** Throws if the API is asked to store something under an id that another operator's file has. */
  async refuseTaken(transaction: Database, { kind, id, body }: Change): Promise<void> {
    if (body === undefined || (kind !== "sinks" && kind !== "monitors" && kind !== "lists")) return;
    const { declarations } = await new DeclarationStore(transaction).others(this.holder, { running: true });
    const owner = declarations.find((other) => other.operator !== this.operator && fingerprintsOf(other, kind).has(id));
    if (!owner) return;
    const message = `${pathOf({ kind, id })} is declared in the config file of ${daemonWith(owner.operator)}`;
    throw new InputError("read_only", message, { hint: "Use another id." });
  }

  /** Writes only when it is time to. */
  async renew(): Promise<void> {
    const { database, clock, leaseMs } = this.context;
    const { everyMs, lengthMs } = leaseTimes(leaseMs);
    const now = clock.now();
    if (now - this.renewedAt < everyMs) return;
    const store = new DeclarationStore(database);
    if (!(await store.renew(this.holder, lengthMs))) {
      await database.exclusively("resources", async (transaction) => this.own && this.publish(transaction, this.own));
    }
    // An outage of the store that kept this daemon from renewing kept the others too, so they get another turn.
    const wasOnTime = clock.now() - this.renewedAt < lengthMs - everyMs;
    this.renewedAt = clock.now();
    if (wasOnTime && (await store.lapsed()).length > 0) {
      await database.exclusively("resources", (transaction) => this.withdrawLapsed(transaction));
    }
  }

  /** Call it once this daemon commits no more ledgers. */
  async withdraw(): Promise<void> {
    if (!this.own) return;
    const withdraw = (transaction: Database) => new DeclarationStore(transaction).withdraw([this.holder]);
    await this.context.database.exclusively("resources", withdraw);
  }

  /** True if there was something new. */
  async refresh(): Promise<boolean> {
    const store = new DeclarationStore(this.context.database);
    if ((await store.version(this.holder)) === this.current.version) return false;
    this.current = await store.others(this.holder);
    return true;
  }

  /** Whether a daemon with another key, or with none, is on the store. */
  get hasStrangers(): boolean {
    return this.current.declarations.some(({ operator }) => operator !== this.operator);
  }

  /** The conflicts that have been told of, and are still there. */
  troubles(): Notice[] {
    return [...this.conflicts.values()].flatMap(({ notice }) => notice ?? []);
  }

  /** Tells of conflicts that no refusal prevented: between replicas, or with a daemon that was taken for stopped. */
  async reportConflicts(desired: DesiredState): Promise<void> {
    const { database, clock } = this.context;
    const { own, current } = this;
    const inputs = [own, current, desired];
    if (own && inputs.some((input, index) => input !== this.compared[index])) {
      const found = (await conflictsOf(own, current.declarations, desired)).map((conflict) => {
        const text = describeConflict(conflict);
        return [text, this.conflicts.get(text) ?? { conflict, since: clock.now() }] as const;
      });
      this.conflicts = new Map(found);
      this.compared = inputs;
    }
    const day = today(clock);
    for (const [message, known] of this.conflicts) {
      const { kind, id, isReplica } = known.conflict;
      if (known.toldOnDay === day || (isReplica && clock.now() - known.since < ROLLOUT_MS)) continue;
      const { networks } = desired.config;
      const ofResource =
        kind === "sinks"
          ? [id]
          : desired.resources.monitors
              .filter((one) => (kind === "lists" ? listsOf([one]) : [one.id]).includes(id))
              .flatMap(({ notify }) => notify);
      const sinks = [...ofResource, ...Object.values(networks).flatMap(({ notify }) => notify)];
      const notice: Notice = { id: `${day}:${message}`, type: "resource.conflict", message, data: { kind, id } };
      await this.tell(database, Object.keys(networks)[0] ?? "", notice, sinks);
      Object.assign(known, { toldOnDay: day, notice });
    }
  }

  private async publish(transaction: Database, own: Declaration): Promise<void> {
    const { lengthMs } = leaseTimes(this.context.leaseMs);
    for (const missed of await new DeclarationStore(transaction).publish(this.holder, own, lengthMs)) {
      const { network, notify } = missed.monitor;
      const notice = unmatchedNotice(missed, "while no running daemon declared it");
      await this.tell(transaction, network, notice, [...notify, ...(own.notify[network] ?? [])]);
    }
  }

  private async withdrawLapsed(transaction: Database): Promise<void> {
    const store = new DeclarationStore(transaction);
    await store.withdraw(await store.lapsed());
  }

  private async tell(database: Database, network: string, notice: Notice, sinks: readonly string[]): Promise<void> {
    const message = noticeMessage(network, notice, this.context.clock.date());
    await queueNotices(database, [{ notice, message, sinks: [...new Set(sinks)] }]);
    this.context.logger.warn({ network, notice: notice.type }, notice.message);
  }
}
