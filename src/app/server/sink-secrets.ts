import { isDeepStrictEqual } from "node:util";
import { SHOWN_SETTINGS } from "../../notify/sinks/secrets.js";
import type { SinkConfig } from "../../notify/sinks/sink-schema.js";
import { namesPrivateHost } from "../../notify/transport/public-address.js";
import { invalid, Refusal } from "./refusal.js";

type Settings = Readonly<Record<string, unknown>>;

export const REDACTED = "[redacted]";

/** Between them, these say who receives a sink's messages and credentials. */
const TARGET = ["type", "url", "apiUrl", "chatId", "host", "port", "tls", "to"];

export function redacted(sink: Settings): Settings {
  return Object.fromEntries(
    Object.entries(sink).map(([key, value]) => [key, SHOWN_SETTINGS.has(key) ? value : REDACTED]),
  );
}

/**
 * Puts the stored values back where a body says [redacted], as one that was read from the API does. Otherwise a sink
 * could be pointed at another server, which would then be sent its credentials.
 */
export function withStoredSecrets(body: Settings, stored: Settings | undefined, parse: (body: Settings) => SinkConfig) {
  const kept = Object.keys(body).filter((key) => body[key] === REDACTED && !SHOWN_SETTINGS.has(key));
  const missing = kept.find((key) => !stored || !Object.hasOwn(stored, key));
  if (missing) throw invalid(`${missing}: is ${REDACTED}, but no value is stored for it`);
  const sink = parse({ ...body, ...Object.fromEntries(kept.map((key) => [key, stored?.[key]])) });
  if (sink.type === "webhook" && Object.values(sink.headers ?? {}).includes(REDACTED)) {
    throw invalid(`headers: give every value, or ${REDACTED} in place of them all`);
  }
  const settings: Settings = sink;
  // A new value that happens to equal the old counts as a change, or the answer would confirm a guess at it.
  const same = (key: string) =>
    SHOWN_SETTINGS.has(key) || body[key] === undefined
      ? isDeepStrictEqual(settings[key], stored?.[key])
      : kept.includes(key);
  const moved = kept.length > 0 && TARGET.find((key) => !same(key));
  if (moved) throw invalid(`With a new ${moved}, the stored values are not kept. Give ${kept.join(" and ")} in full`);
  return sink;
}

/** A name that only resolves to a private address is refused later, on connecting. */
export function assertPublicTarget(sink: SinkConfig): void {
  const url = "url" in sink ? sink.url : "apiUrl" in sink ? sink.apiUrl : undefined;
  const host = "host" in sink ? sink.host : url && new URL(url).hostname;
  if (!host || !namesPrivateHost(host)) return;
  const hint = "Declare the sink in the config file, or set server.allowPrivateTargets.";
  throw new Refusal(422, "private_target", "A sink made through the API cannot target a private address", hint);
}
