import type { Notice } from "../../notify/notice.js";
import { noticeMessage } from "../../notify/outbox/message.js";
import { OperatorLeaseStore } from "../../store/workers/operator-lease-store.js";
import type { EngineContext } from "../engine/context.js";
import type { DesiredState } from "../engine/resources/desired-state.js";
import { describeFault, type Fault } from "../engine/resources/faults.js";
import { pathOf, runBy, sinksOf } from "../engine/resources/resources.js";
import { queueNotices } from "./concerns/store-notices.js";
import { today } from "./notice-day.js";

const networkOf = (body: unknown) => String(Object(body).network);

function noticeOf(fault: Fault, day: number): Notice {
  const { kind, id, reason } = fault;
  const message = describeFault(fault);
  return {
    id: `${day}:${message}`,
    type: fault.setAside ? "resource.set_aside" : "resource.sink_missing",
    workerId: kind === "workers" ? id : undefined,
    message,
    data: { kind, id, reason },
  };
}

/** A resource's own sinks and its network's hear of it. One that has no network here is told to every network's. */
function entryOf(fault: Fault, notice: Notice, desired: DesiredState, date: number) {
  const body = desired.storedBody(fault);
  const networks = Object.entries(desired.config.networks);
  const own = networks.filter(([id]) => id === Object(body).network);
  const told = own.length > 0 ? own : networks;
  const named = new Set([...sinksOf(body), ...told.flatMap(([, { notify }]) => notify)]);
  const sinks = [...named].filter((sink) => Object.hasOwn(desired.resources.sinks, sink));
  return { notice, message: noticeMessage(told[0]?.[0] ?? "", notice, date), sinks };
}

/** Logs each fault of a stored resource and sends a notice of it, once a day while it lasts. */
export class FaultNotices {
  private sent = new Set<string>();
  /** The paths of those that another operator's daemon reports on. */
  private foreign = new Set<string>();

  constructor(private readonly context: EngineContext) {}

  /** The notice of each fault that is this daemon's to report on. */
  standing(faults: readonly Fault[], desired: DesiredState): { network: string; notice: Notice }[] {
    const networks = Object.keys(desired.config.networks);
    return faults
      .filter((fault) => !this.foreign.has(pathOf(fault)))
      .map((fault) => {
        const network = networks.find((id) => id === networkOf(desired.storedBody(fault))) ?? networks[0] ?? "";
        return { network, notice: noticeOf(fault, 0) };
      });
  }

  async send(faults: readonly Fault[], desired: DesiredState): Promise<void> {
    const { database, logger, events, clock } = this.context;
    const day = today(clock);
    const all = faults.map((fault) => ({ fault, notice: noticeOf(fault, day) }));
    this.sent = new Set(all.map(({ notice }) => notice.id).filter((id) => this.sent.has(id)));
    const unsent = all.filter(({ notice }) => !this.sent.has(notice.id));
    if (unsent.length === 0) return this.foreign.clear();

    const others = await this.otherOperators(unsent.map(({ fault }) => desired.storedBody(fault)));
    // A worker that another operator's daemon is running is that daemon's to report on.
    const due = unsent.filter(({ fault }) => {
      const body = desired.storedBody(fault);
      return !others.get(networkOf(body))?.has(runBy(body) ?? "");
    });
    const own = new Set(due);
    this.foreign = new Set(unsent.filter((one) => !own.has(one)).map(({ fault }) => pathOf(fault)));
    if (due.length === 0) return;
    await queueNotices(
      database,
      due.map(({ fault, notice }) => entryOf(fault, notice, desired, clock.date())),
    );
    for (const { fault, notice } of due) {
      this.sent.add(notice.id);
      logger.warn({ notice: notice.type, kind: fault.kind, id: fault.id }, notice.message);
    }
    events.emit("queued");
  }

  /** For the network of each of these resources, the operators but its own whose daemons are running there. */
  private async otherOperators(bodies: readonly unknown[]): Promise<Map<string, Set<string>>> {
    const { database, signers } = this.context;
    const others = new Map<string, Set<string>>();
    for (const network of new Set(bodies.map(networkOf))) {
      const running = await new OperatorLeaseStore(database).running(network);
      running.delete(signers.get(network)?.publicKey ?? "");
      others.set(network, running);
    }
    return others;
  }
}
