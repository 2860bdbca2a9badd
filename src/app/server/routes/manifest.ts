import { z } from "zod";
import { buildManifest, manifestAsJson } from "../../manifest/write-manifest.js";
import type { Access } from "../access.js";
import { type Api, type App, currentDesiredState } from "../api.js";
import { keptForItsCost } from "../kept-for-its-cost.js";
import { notFound } from "../refusal.js";
import { filterSchema } from "../schemas/envelope.js";

export const MANIFEST_PATH = "/manifest";

const answer = z
  .object({
    networks: z.record(z.string(), z.object({ passphrase: z.string() })),
    workers: z.array(z.unknown()),
    logs: z.array(z.unknown()).optional(),
  })
  .describe("What `sidereal manifest` prints, as JSON");

export function manifestRoute(app: App, { daemon, config }: Api, access: Access): void {
  const { database, clock } = daemon.context;
  const manifest = keptForItsCost(clock, async () => {
    const { config: file, resources } = await currentDesiredState(daemon);
    const networks = new Map(Object.entries(file.networks));
    const sources = { networks, workers: resources.workers, logs: file.logs, database };
    const whole = await buildManifest(sources, (known) => known.filter(({ isStored }) => isStored));
    return { ...whole, text: manifestAsJson(whole) };
  });

  const schema = {
    tags: ["daemon"],
    summary: "The workers' terms and their anchors, for anyone to verify from",
    ...(config.publicManifest && { security: [] }),
    querystring: z.strictObject({ worker: filterSchema.describe("Only this worker") }),
    response: { 200: answer },
  };
  app.get(MANIFEST_PATH, { schema }, async ({ headers, query: { worker } }, reply) => {
    if (!config.publicManifest) access.checkToken(headers);
    const { text, ...whole } = await manifest();
    const workers = whole.workers.filter(({ id }) => id === worker);
    if (worker !== undefined && workers.length === 0) throw notFound(`worker ${worker}`);
    const body = worker === undefined ? text : manifestAsJson({ ...whole, workers });
    return reply.type("application/json; charset=utf-8").send(body as never);
  });
}
