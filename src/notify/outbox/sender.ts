import { messageOf } from "../../base/errors.js";
import { type Alert, type Alerts, DeliveryError, type Receipts } from "../sinks/sink.js";
import { isUnwatched } from "../transport/abort-watchers.js";
import type { Body, Message } from "./message.js";
import type { Route } from "./route.js";
import { LATE, withinLimit } from "./time-limit.js";

const SEND_LIMIT_MS = 120_000;

/** `payload` is parsed when first read. It is not enumerable, so a sink that passes an alert on sends the body once. */
class WithPayload {
  #payload: Body | undefined;

  constructor(readonly body: string) {}

  get payload(): Body {
    this.#payload ??= JSON.parse(this.body) as Body;
    return this.#payload;
  }
}

export function alertOf(message: Message): Alert {
  return Object.assign(new WithPayload(message.body), message);
}

/** A socket, such as that of a mail, leaves its listener on the signal that it was given. */
const isAsNew = (signal: AbortSignal) => !signal.aborted && isUnwatched(signal);

/** Calls one sink, and turns whatever that does into a count of at least 1 or a `DeliveryError`. */
export class Sender {
  /**
   * A sink that returns no count may have delivered the first alert or all of them. Given only one, it can neither
   * lose nor repeat any. So a custom sink gets several at once only after it has shown that it counts.
   */
  private batches: "untried" | "yes" | "no";
  /**
   * Those of sends that ended in time, to be used again, since a signal is slow to make. A custom sink always gets a
   * new one: it may keep watching it after the send.
   */
  private readonly spareControllers: AbortController[] = [];

  constructor(private readonly route: Route) {
    this.batches = route.custom ? "untried" : "yes";
  }

  async send(waiting: Alerts, signal: AbortSignal, receipts: Receipts): Promise<number> {
    const { sink, custom, prepare } = this.route;
    const alerts: Alerts = this.batches === "yes" ? waiting : [waiting[0]];
    // The sink may empty the array.
    const given = alerts.length;
    const sendNow = (told: AbortSignal) => sink.send(alerts, told, receipts);
    const send = prepare ? (told: AbortSignal) => prepare(alerts).then(() => sendNow(told)) : sendNow;
    const controller = this.spareControllers.pop() ?? new AbortController();
    const result = await withinLimit(SEND_LIMIT_MS, send, signal, controller).catch((cause: unknown) => {
      const handling = cause instanceof DeliveryError ? cause : {};
      const message = messageOf(cause);
      throw new DeliveryError(custom ? custom.scrub(message) : message, handling);
    });
    if (!custom && isAsNew(controller.signal)) this.spareControllers.push(controller);
    if (result !== LATE) return this.countOf(result, given);
    // A sink that works through a batch slowly would otherwise never finish one.
    if (custom) this.batches = "no";
    throw new DeliveryError(`the sink did not return in ${SEND_LIMIT_MS / 1000} s`);
  }

  private countOf(result: unknown, given: number): number {
    if (result === 0 || result === false) throw new DeliveryError(`the sink took no alert: send returned ${result}`);
    // More than it was given is some other number, such as the length that `push` returns.
    if (typeof result !== "number" || result > given) {
      this.batches = "no";
      return 1;
    }
    if (!Number.isInteger(result) || result < 0) {
      throw new DeliveryError(`send returned ${result}, and must return how many alerts it took`, { hold: "probe" });
    }
    if (this.batches === "untried") this.batches = "yes";
    return result;
  }
}
