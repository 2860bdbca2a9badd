import { isDeepStrictEqual } from "node:util";
import { type Settings, secrecyOf } from "../../notify/sinks/secrets.js";
import { kindOf } from "../../notify/sinks/sink-kinds.js";
import type { SinkConfig } from "../../notify/sinks/sink-schema.js";
import { namesPrivateHost } from "../../notify/transport/public-address.js";
import { invalid, Refusal } from "./refusal.js";

const REDACTED = "[redacted]";

const isShown = (sink: Settings, key: string) => secrecyOf(sink, key) === "shown";

export function redacted(sink: Settings): Settings {
  return Object.fromEntries(Object.entries(sink).map(([key, value]) => [key, isShown(sink, key) ? value : REDACTED]));
}

/**
 * Puts the stored values back where a body says [redacted], as one that was read from the API does. Otherwise a sink
 * could be pointed at another server, which would then be sent its credentials.
 */
export function withStoredSecrets(body: Settings, stored: Settings | undefined, parse: (body: Settings) => SinkConfig) {
  const kept = Object.keys(body).filter((key) => body[key] === REDACTED && !isShown(body, key));
  const missing = kept.find((key) => !stored || !Object.hasOwn(stored, key));
  if (missing) throw invalid(`${missing}: is ${REDACTED}, but no value is stored for it`);
  const sink = parse({ ...body, ...Object.fromEntries(kept.map((key) => [key, stored?.[key]])) });
  const settings: Settings = sink;
  const partly = Object.keys(settings).find((key) => Object.values(Object(settings[key])).includes(REDACTED));
  if (partly) throw invalid(`${partly}: give every value, or ${REDACTED} in place of them all`);
  // A new value that happens to equal the old counts as a change, or the answer would confirm a guess at it.
  const same = (key: string) =>
    isShown(body, key) || body[key] === undefined
      ? isDeepStrictEqual(settings[key], stored?.[key])
      : kept.includes(key);
  const target = ["type", ...(kindOf(sink.type)?.target?.settings ?? [])];
  const moved = kept.length > 0 && target.find((key) => !same(key));
  if (moved) throw invalid(`With a new ${moved}, the stored values are not kept. Give ${kept.join(" and ")} in full`);
  return sink;
}

/** A name that only resolves to a private address is refused later, on connecting. */
export function assertPublicTarget(sink: SinkConfig): void {
  const host = kindOf(sink.type)?.target?.host(sink);
  if (!host || !namesPrivateHost(host)) return;
  const hint = "Declare the sink in the config file, or set server.allowPrivateTargets.";
  throw new Refusal(422, "private_target", "A sink made through the API cannot target a private address", hint);
}
