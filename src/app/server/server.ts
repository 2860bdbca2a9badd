import { STATUS_CODES } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import rateLimit from "@fastify/rate-limit";
import Fastify, { type FastifyReply, type FastifyRequest } from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import { messageOf, SiderealError } from "../../base/errors.js";
import { toJson } from "../../chain/xdr/json.js";
import type { Daemon } from "../engine/daemon.js";
import { Access, assertServable } from "./access.js";
import type { Api, App } from "./api.js";
import { DASHBOARD_ROOT, SAFETY_HEADERS, serveDashboard } from "./dashboard.js";
import { EndpointCalls } from "./endpoint-calls.js";
import { localUrl } from "./local-url.js";
import { metricsRoute } from "./metrics/route.js";
import { describeApi, openApiRoute } from "./openapi.js";
import { MAX_BODY_BYTES, malformedRequest, notFound, Refusal, refusalFor } from "./refusal.js";
import { checkInput } from "./request-input.js";
import { alertRoutes } from "./routes/alerts/alerts.js";
import { streamRoute } from "./routes/alerts/stream.js";
import { breakerRoutes } from "./routes/breakers.js";
import { controlRoutes } from "./routes/controls.js";
import { dryRunRoutes } from "./routes/dry-runs.js";
import { concernRoutes } from "./routes/health/concerns.js";
import { probeRoutes } from "./routes/health/probes.js";
import { statusRoute } from "./routes/health/status.js";
import { listRoutes } from "./routes/lists.js";
import { MANIFEST_PATH, manifestRoute } from "./routes/manifest.js";
import { monitorOrderRoutes } from "./routes/monitor-orders.js";
import { networkRoutes } from "./routes/networks.js";
import { replayRoutes } from "./routes/replays.js";
import { resourceRoutes } from "./routes/resources.js";
import { scoreRoute } from "./routes/scores.js";
import { windowRoutes } from "./routes/windows.js";
import { workerRoutes } from "./routes/workers.js";

export { assertServable };

/** For a request to arrive in full. */
const REQUEST_MS = 30_000;

const V1_ROUTES = [
  statusRoute,
  concernRoutes,
  networkRoutes,
  resourceRoutes,
  listRoutes,
  dryRunRoutes,
  replayRoutes,
  monitorOrderRoutes,
  alertRoutes,
  streamRoute,
  workerRoutes,
  windowRoutes,
  breakerRoutes,
  controlRoutes,
  scoreRoute,
];

function refuse(reply: FastifyReply, { status, body }: Refusal): void {
  if (status === 401) reply.header("www-authenticate", "Bearer");
  if ((status === 429 || status === 503) && !reply.hasHeader("retry-after")) reply.header("retry-after", 1);
  void reply.code(status).type("application/json; charset=utf-8").send(JSON.stringify(body));
}

/** For what never became a request. */
function refuseConnection({ code }: { code: string }, socket: Socket): void {
  const status = code === "HPE_HEADER_OVERFLOW" ? 431 : code === "ERR_HTTP_REQUEST_TIMEOUT" ? 408 : 400;
  const body = JSON.stringify(new Refusal(status, malformedRequest.code, STATUS_CODES[status] ?? "").body);
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\ncontent-type: application/json\r\nconnection: close`;
  if (socket.writable) socket.write(`${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
  socket.destroy();
}

async function noSuchRoute({ server, method, url }: FastifyRequest, reply: FastifyReply): Promise<never> {
  const allowed = ["GET", "POST", "PUT", "DELETE"].filter((other) => {
    const route = server.findRoute({ method: other, url });
    return route && !("*" in route.params);
  });
  if (allowed.length === 0 || allowed.includes(method)) throw notFound("such route. /openapi.json lists them");
  reply.header("allow", allowed.join(", "));
  throw new Refusal(405, "method_not_allowed", `This route takes ${allowed.join(" or ")}`);
}

async function createApp(api: Api, dashboardRoot: string): Promise<App> {
  const { database, logger } = api.daemon.context;
  const access = new Access(api.config);
  const app = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: REQUEST_MS,
    forceCloseConnections: true,
    return503OnClosing: false,
    frameworkErrors: (_error, _request, reply) => refuse(reply, malformedRequest),
    clientErrorHandler: refuseConnection,
  }).withTypeProvider<ZodTypeProvider>();

  checkInput(app);
  app.setSerializerCompiler(() => toJson);
  app.setNotFoundHandler(noSuchRoute);
  app.setErrorHandler(async (error, request, reply) => {
    if (reply.raw.destroyed) return reply.hijack();
    const refusal = await refusalFor(error, database);
    if (refusal.status >= 500) {
      const fields = { route: request.routeOptions.url, error: messageOf(error) };
      if (refusal.status === 500) logger.error({ ...fields, stack: Object(error).stack }, "A request failed");
      else logger.debug(fields, "A request failed");
    }
    refuse(reply, refusal);
    return reply;
  });
  app.addHook("onRequest", async ({ headers, routeOptions }, reply) => {
    reply.headers(SAFETY_HEADERS);
    if (!(api.config.publicManifest && routeOptions.url === MANIFEST_PATH)) access.checkOrigin(headers);
  });

  const { requestsPerMinute: max } = api.config;
  await app.register(rateLimit, {
    global: false,
    max,
    timeWindow: 60_000,
    errorResponseBuilder: () => new Refusal(429, "rate_limited", `An address may make ${max} requests a minute`),
  });
  await describeApi(app);
  probeRoutes(app, api, access);

  await app.register(async (limited: App) => {
    // Ahead of the token's check, so that guesses count.
    limited.addHook("onRequest", app.rateLimit());
    metricsRoute(limited, api, access);
    manifestRoute(limited, api, access);
    openApiRoute(limited);
    await serveDashboard(limited, dashboardRoot);
    const version1 = async (v1: App) => {
      // A hook on the routes themselves holds however the path is spelt.
      v1.addHook("onRequest", async ({ headers }) => access.checkToken(headers));
      // So that whoever has changed something reads the concerns as they are after that.
      v1.addHook("onSend", async ({ method }, { statusCode }) => {
        if (method !== "GET" && statusCode < 300) api.daemon.concernList.outdate();
      });
      for (const addRoutes of V1_ROUTES) addRoutes(v1, api);
      for (const path of ["/", "/*"]) v1.all(path, { schema: { hide: true } }, noSuchRoute);
    };
    await limited.register(version1, { prefix: "/v1" });
  });
  return app;
}

/**
 * Serves the API, the probes, the metrics and the dashboard of one daemon. `close` drops every connection, live streams
 * included. A change that has begun is still finished by the daemon.
 */
export async function startServer(daemon: Daemon, config: Api["config"], dashboardRoot = DASHBOARD_ROOT) {
  assertServable(config);
  const { host, port } = config;
  const { events, clock } = daemon.context;
  const calls = new EndpointCalls();
  events.on("rpcCall", (network, call) => calls.record(network, call));
  const app = await createApp({ daemon, config, calls, startedAt: clock.date() }, dashboardRoot);
  await app.ready();
  await app.listen({ host, port }).catch(async (cause: NodeJS.ErrnoException) => {
    await app.close();
    const taken = cause.code === "EADDRINUSE";
    const message = `Cannot listen on ${host}, port ${port}: ${taken ? "it is in use" : cause.message}`;
    const hint = taken ? "See if a daemon is there with `sidereal status`, or set server.port." : undefined;
    throw new SiderealError("cannot_listen", message, { hint, cause });
  });
  return { url: localUrl(host, (app.server.address() as AddressInfo).port), close: () => app.close() };
}
