import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type CustomSinks, openSink } from "../../notify/outbox/route.js";
import type { SinkContext } from "../../notify/sinks/sink.js";
import { sinkSchema } from "../../notify/sinks/sink-schema.js";

/** No name under `.invalid` can exist, so this URL never means anything but the demo's receiver. */
export const RECEIVER_URL = "https://receiver.demo.invalid/";

/**
 * A webhook receiver on this machine, and the sink types that reach it. Only a webhook with exactly `RECEIVER_URL` is
 * led there. Every other sink is kept from private addresses as it is in any daemon.
 */
export async function startReceiver(onAlert: (body: unknown) => void) {
  const server = createServer((request, response) => {
    json(request).then(
      (body) => {
        onAlert(body);
        response.writeHead(204).end();
      },
      () => response.writeHead(400).end("The body is not JSON"),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const webhook = (given: unknown, context: SinkContext) => {
    // A type that replaces a built-in one is handed its settings unchecked.
    const settings = sinkSchema.parse(given);
    const isOwn = settings.type === "webhook" && settings.url === RECEIVER_URL;
    const opened = isOwn
      ? openSink({ ...settings, url }, { ...context, publicOnly: false }, {})
      : openSink(settings, context, {});
    return opened.sink;
  };
  const sinks: CustomSinks = { webhook };
  return { sinks, stop: () => server.close().closeAllConnections() };
}
