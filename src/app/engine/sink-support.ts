import { systemClock } from "../../base/clock.js";
import { TokenDecimals } from "../../notify/format/token-decimals.js";
import type { Config } from "../config/config-schema.js";
import { askDecimals } from "./ask-decimals.js";
import { type Components, withBuiltIns } from "./components.js";
import { Routes } from "./routes.js";
import type { SinkSupport } from "./stored-body.js";

/** The daemon opens all its sinks at once, so a stored one is first tried by itself. Nothing is sent. */
export function sinkSupport({ networks }: Config, added: Partial<Components> = {}): SinkSupport {
  const tokens = new TokenDecimals(
    askDecimals(() => undefined),
    systemClock,
  );
  return {
    extraTypes: Object.keys(added.sinks ?? {}),
    async tryOpening(id, sink) {
      const routes = new Routes(withBuiltIns(added).sinks, networks, tokens);
      await routes.apply({ sinks: { [id]: sink }, monitors: [] }, () => true);
      await routes.close();
    },
  };
}
