import { createPresenter } from "../../../notify/format/presenter.js";
import { closeSink, openSink } from "../../../notify/outbox/route.js";
import type { Config } from "../../config/config-schema.js";
import type { Components } from "../components.js";
import type { SinkSupport } from "../resources/stored-body.js";

/** The daemon opens all its sinks at once, so a stored one is first tried by itself. Nothing is sent. */
export function sinkSupport({ networks }: Config, { sinks: types = {} }: Partial<Components> = {}): SinkSupport {
  const present = createPresenter({ passphraseOf: (id) => networks[id]?.passphrase, decimalsOf: () => undefined });
  return {
    extraTypes: Object.keys(types),
    tryOpening: async (_id, settings) => closeSink(openSink(settings, { present, publicOnly: true }, types).sink),
  };
}
