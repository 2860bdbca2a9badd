import { InputError, SiderealError } from "../../base/errors.js";
import { createPresenter } from "../format/presenter.js";
import type { Scrub } from "../format/scrub.js";
import { scrubberFor } from "../sinks/secrets.js";
import type { Alerts, Sink, SinkContext, SinkFactory } from "../sinks/sink.js";
import { kindOf } from "../sinks/sink-kinds.js";
import type { SinkConfig } from "../sinks/sink-schema.js";
import { GRACE_MS, withinLimit } from "./time-limit.js";

/** An open sink, and how to deliver to it. */
export interface Route {
  readonly sink: Sink;
  readonly maxAttempts: number;
  readonly retryMs: number;
  /** Its settings as text, secrets and all. */
  readonly settings: string;
  /** Set for a sink of an embedding program, whose counts and errors are taken with care. */
  readonly custom?: { readonly scrub: Scrub };
  /** Looks up what the wording of these alerts needs. */
  readonly prepare?: (alerts: Alerts) => Promise<void>;
}

export type RouteTable = ReadonlyMap<string, Route>;

/** The types that an embedding program adds. One may take the name of a built-in type, and so replace it. */
export type CustomSinks = Record<string, SinkFactory<never>>;

function openAny(settings: SinkConfig, context: SinkContext, types: CustomSinks): Pick<Route, "sink" | "custom"> {
  const custom = Object.hasOwn(types, settings.type) ? types[settings.type] : undefined;
  if (custom) return { sink: custom(settings as never, context), custom: { scrub: scrubberFor(settings) } };
  const kind = kindOf(settings.type);
  if (!kind) throw new TypeError(`There is no sink type "${settings.type}"`);
  const scrub = scrubberFor(settings, kind.encodedSecrets?.(settings));
  return { sink: kind.open(settings, { ...context, scrub }) };
}

export const openSink: typeof openAny = (settings, context, types) => {
  try {
    return openAny(settings, context, types);
  } catch (cause) {
    if (cause instanceof SiderealError) throw cause;
    // Another program's message may quote the settings, which hold credentials.
    throw new InputError("invalid_sink", `The sink type ${settings.type} cannot open it with these settings`, {
      cause,
    });
  }
};

/** Opens a sink and closes it again. Nothing is sent. */
export async function tryOpening(settings: SinkConfig, types: CustomSinks, { publicOnly = true } = {}): Promise<void> {
  const present = createPresenter({ passphraseOf: () => undefined, decimalsOf: () => undefined });
  await closeSink(openSink(settings, { publicOnly, present }, types).sink);
}

/** Neither a sink that fails to close nor one that never does holds up its caller. */
export async function closeSink(sink: Sink): Promise<void> {
  await Promise.allSettled([withinLimit(GRACE_MS, () => sink.close?.())]);
}
