import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { FastifyBaseLogger, FastifyInstance, FastifyReply } from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Clock } from "../../base/clock.js";
import type { ServerConfig } from "../config/config-schema.js";
import type { Daemon } from "../engine/daemon.js";
import type { NetworkEngine } from "../engine/network-engine.js";
import type { DesiredState } from "../engine/resources/desired-state.js";
import type { EndpointCalls } from "./endpoint-calls.js";
import { notFound } from "./refusal.js";

export type App = FastifyInstance<Server, IncomingMessage, ServerResponse, FastifyBaseLogger, ZodTypeProvider>;

/** What the routes of one server share. */
export interface Api {
  readonly daemon: Daemon;
  readonly config: ServerConfig & { readonly demoReceiver?: string };
  readonly calls: EndpointCalls;
  readonly startedAt: number;
}

export function networkNamed(daemon: Daemon, id: string): NetworkEngine {
  const network = daemon.networks.get(id);
  if (!network) throw notFound(`network ${id}`);
  return network;
}

/** As the store has it, so that a client reads its own write from any replica. */
export async function currentDesiredState({ desired, context: { database } }: Daemon): Promise<DesiredState> {
  return desired.refreshed(database);
}

/** Aborts once the answer is sent or nobody waits for it. A closing server drops its connections, so then too. */
export function whileAwaited({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  if (raw.destroyed) controller.abort();
  raw.once("close", () => controller.abort());
  return controller.signal;
}

/** Aborts with `awaited`, or when the time is up. */
export function limitedTo(ms: number, clock: Clock, awaited: AbortSignal): AbortSignal {
  const controller = new AbortController();
  const abort = () => controller.abort();
  clock.sleep(ms, awaited).then(abort, abort);
  return controller.signal;
}
