import { randomUUID } from "node:crypto";
import { InputError, messageOf } from "../../../base/errors.js";
import { createPresenter } from "../../../notify/format/presenter.js";
import { noticeMessage } from "../../../notify/outbox/message.js";
import { closeSink, openSink } from "../../../notify/outbox/route.js";
import { alertOf, Sender } from "../../../notify/outbox/sender.js";
import type { Receipts } from "../../../notify/sinks/sink.js";
import type { EngineContext } from "../context.js";
import type { DesiredState } from "../resources/desired-state.js";
import { isPublicOnly } from "./open-sinks.js";

/** A test is tried once, so nobody needs to know later who has it. */
const NO_RECEIPTS: Receipts = { find: async () => [], add: async () => {}, overtakenBy: async function* () {} };

/** Sends one notice past the outbox, so a failure leaves no retry, hold or dead letter behind. */
export async function sendTest(
  { components, clock }: Pick<EngineContext, "components" | "clock">,
  desired: DesiredState,
  id: string,
  signal: AbortSignal,
): Promise<{ delivered: boolean; error?: string }> {
  const { config, resources, faults } = desired;
  const settings = Object.hasOwn(resources.sinks, id) ? resources.sinks[id] : undefined;
  if (!settings) {
    const fault = faults.find((each) => each.kind === "sinks" && each.id === id);
    if (fault) return { delivered: false, error: fault.reason };
    throw new InputError("not_found", `There is no sink ${id}`);
  }
  const present = createPresenter({ passphraseOf: () => undefined, decimalsOf: () => undefined });
  const opened = openSink(settings, { present, publicOnly: isPublicOnly(config, id) }, components.sinks);
  const message = `This is a test of the sink ${id}. Nothing is wrong`;
  const notice = { id: randomUUID(), type: "sink.test", message, data: { sink: id } };
  const alert = alertOf(noticeMessage(Object.keys(config.networks)[0] ?? "", notice, clock.date()));
  try {
    const sender = new Sender({ ...opened, maxAttempts: 1, retryMs: 0, settings: "" });
    await sender.send([alert], signal, NO_RECEIPTS);
    return { delivered: true };
  } catch (error) {
    return { delivered: false, error: messageOf(error) };
  } finally {
    await closeSink(opened.sink);
  }
}
