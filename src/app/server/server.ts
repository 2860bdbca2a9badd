import Fastify from "fastify";
import { InputError } from "../../errors.js";
import type { ServerConfig } from "../config/config-schema.js";
import type { Daemon } from "../engine/daemon.js";

export function assertServable({ host, token }: ServerConfig): void {
  if (token === undefined && !["127.0.0.1", "localhost", "::1"].includes(host)) {
    throw new InputError("token_required", `Listening on ${host} needs server.token`);
  }
}

export async function startServer(daemon: Daemon, { host, port }: ServerConfig) {
  const app = Fastify({ forceCloseConnections: true });
  app.get("/health", async () => ({ status: "ok" }));
  app.get("/ready", async (_request, reply) => {
    const problems = daemon.problems();
    return reply.code(problems.length > 0 ? 503 : 200).send({ ready: problems.length === 0, problems });
  });
  const url = await app.listen({ host, port });
  return { url, close: () => app.close() };
}
