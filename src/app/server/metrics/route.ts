import { Registry } from "prom-client";
import { z } from "zod";
import { within } from "../../../base/within.js";
import type { Access } from "../access.js";
import type { Api, App } from "../api.js";
import { statusOf } from "../routes/health/status.js";
import { answers } from "../routes/route-options.js";
import { countEvents } from "./counters.js";
import { readLevels } from "./levels.js";

/** Well within Prometheus's default timeout of 10 s. */
const STORE_WAIT_MS = 3_000;

/** Declares every metric of one daemon. The manual lists them from this registry. */
export function daemonMetrics(api: Omit<Api, "config">) {
  const registry = new Registry();
  return { registry, alignCounters: countEvents(api.daemon, registry), updateLevels: readLevels(api, registry) };
}

/** A scrape succeeds while the store is away, which is when it is needed. */
export function metricsRoute(app: App, api: Api, access: Access): void {
  const { registry, alignCounters, updateLevels } = daemonMetrics(api);
  const text = { description: "Prometheus's text format", content: { "text/plain": { schema: z.string() } } };
  app.get(
    "/metrics",
    answers("daemon", "Metrics. Off loopback they need the token", text),
    async ({ headers }, reply) => {
      if (!access.mayInspect(headers)) access.checkToken(headers);
      const reading = statusOf(api).catch(() => undefined);
      const [status, concerns] = await Promise.all([within(STORE_WAIT_MS, reading), api.daemon.concerns()]);
      await alignCounters();
      updateLevels(status, concerns);
      return reply.type(registry.contentType).send(await registry.metrics());
    },
  );
}
