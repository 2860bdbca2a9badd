import { type Settings, scrubberFor } from "./secrets.js";
import type { SinkFactory } from "./sink.js";
import { SINK_KINDS } from "./sink-kinds.js";

/** The table's sinks by type, to be opened as those of an embedding program are. */
export const builtInSinks = Object.fromEntries(
  SINK_KINDS.map((kind): [string, SinkFactory<Settings>] => [
    kind.schema.shape.type.value,
    (settings, context) => {
      const scrub = scrubberFor(settings, kind.encodedSecrets?.(settings as never));
      return kind.open(settings as never, { ...context, scrub });
    },
  ]),
);
