import { Registry } from "prom-client";
import { within } from "../../../base/within.js";
import type { Api } from "../api.js";
import { statusOf } from "../routes/status.js";
import { countEvents } from "./counters.js";
import { readLevels } from "./levels.js";

/** Well within Prometheus's default timeout of 10 s. */
const STORE_WAIT_MS = 3_000;

/** One daemon's metrics. A scrape succeeds while the store is away, which is when it is needed. */
export function createRegistry(api: Api): { contentType: string; scrape(): Promise<string> } {
  const registry = new Registry();
  const alignCounters = countEvents(api.daemon, registry);
  const updateLevels = readLevels(api, registry);
  return {
    contentType: registry.contentType,
    async scrape() {
      const reading = statusOf(api).catch(() => undefined);
      const status = await within(STORE_WAIT_MS, reading);
      await alignCounters();
      updateLevels(status);
      return registry.metrics();
    },
  };
}
