import { z } from "zod";
import type { Access } from "../access.js";
import type { Api, App } from "../api.js";
import { createRegistry } from "../metrics/registry.js";
import { problemsOf } from "./status.js";

const open = { tags: ["daemon"], security: [] };

const readySchema = z.object({
  ready: z.boolean(),
  problems: z.array(z.string()).optional().describe("Given to those who may read the metrics"),
});

/** What a supervisor asks. None of it is rate-limited, so that a busy API cannot get the daemon restarted. */
export function probeRoutes(app: App, api: Api, access: Access): void {
  app.get(
    "/health",
    { schema: { ...open, summary: "Is the process up?", response: { 200: z.object({ status: z.literal("ok") }) } } },
    async () => ({ status: "ok" as const }),
  );

  app.get(
    "/ready",
    { schema: { ...open, summary: "Can it do its work?", response: { 200: readySchema, 503: readySchema } } },
    async ({ headers }, reply) => {
      const problems = problemsOf(api);
      const ready = problems.length === 0;
      return reply.code(ready ? 200 : 503).send({ ready, ...(access.mayInspect(headers) && { problems }) });
    },
  );
}

export function metricsRoute(app: App, api: Api, access: Access): void {
  const registry = createRegistry(api);
  const text = { description: "Prometheus's text format", content: { "text/plain": { schema: z.string() } } };
  const schema = { tags: ["daemon"], summary: "Metrics. Off loopback they need the token", response: { 200: text } };
  app.get("/metrics", { schema }, async ({ headers }, reply) => {
    if (!access.mayInspect(headers)) access.checkToken(headers);
    return reply.type(registry.contentType).send(await registry.scrape());
  });
}
