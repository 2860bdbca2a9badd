import type { z } from "zod";
import { CATALOGS, loadSpec } from "../../decode/specs/load-spec.js";
import type { SinkConfig } from "../../notify/sinks/sink-schema.js";
import { remoteSinkSchema } from "../../notify/sinks/sink-schema.js";
import { SqlBackstopStore } from "../../store/backstop/backstop-store.js";
import { type Monitor, monitorSchema } from "../../watch/monitors/monitor-schema.js";
import { type Worker, workerConfigSchema } from "../../workers/definition/worker-schema.js";
import { type BackstopConfig, backstopSchema, type Resources } from "../config/config-schema.js";
import type { Daemon } from "../engine/daemon.js";
import type { DesiredState } from "../engine/resources/desired-state.js";
import type { Kind } from "../engine/resources/resources.js";
import { parseBody } from "../engine/resources/stored-body.js";
import type { Api } from "./api.js";
import { specOfContract, withImportedSpec } from "./contract-spec.js";
import { invalid, Refusal } from "./refusal.js";
import { backstopStatuses, faultsOf, monitorStatuses, sinkStatuses, workerStatuses } from "./resource-status.js";
import * as schemas from "./schemas/resources.js";
import { assertPublicTarget, redacted, withStoredSecrets } from "./sink-secrets.js";

export type Fields = Record<string, unknown>;

interface Writing extends Api {
  readonly resources: Resources;
  readonly signal: AbortSignal;
}

/** What differs between the five kinds of resource. */
interface ResourceKind {
  readonly noun: string;
  readonly body: z.ZodType;
  readonly view: z.ZodType;
  /** Checks a body, and gives what is to be stored. */
  accept(body: Fields, writing: Writing): Promise<unknown>;
  /** Reads the statuses once, and gives the function that shows a resource as an answer does. */
  viewer(daemon: Daemon, desired: DesiredState): Promise<(body: never, id: string) => Fields>;
}

export const KINDS: Record<Kind, ResourceKind> = {
  specs: {
    noun: "spec",
    body: schemas.specBodySchema,
    view: schemas.specViewSchema,
    async accept(body, { daemon, signal }) {
      const { id, network, contractId = "", spec = contractId } = parseBody(schemas.specBodySchema, body);
      // It would take the catalog's place in every monitor, the config file's too.
      if (CATALOGS.some((name) => name === id.toLowerCase())) throw invalid(`id: ${id} is the name of a catalog`);
      if (typeof spec === "string") return specOfContract(daemon, { network, contractId: spec }, signal);
      await loadSpec(spec);
      return spec;
    },
    async viewer(daemon, desired) {
      const faultOf = faultsOf(daemon, desired, "specs");
      return (spec, id) => ({ id, spec, status: faultOf(id) && { fault: faultOf(id) } });
    },
  },
  sinks: {
    noun: "sink",
    body: schemas.sinkBodySchema,
    view: schemas.sinkViewSchema,
    async accept({ id, ...body }, { resources, config }) {
      const stored = new Map<unknown, Fields>(Object.entries(resources.sinks)).get(id);
      const sink = withStoredSecrets(body, stored, (whole) => parseBody(remoteSinkSchema, whole));
      if (!config.allowPrivateTargets) assertPublicTarget(sink);
      return sink;
    },
    async viewer(daemon, desired) {
      const statusOf = await sinkStatuses(daemon, desired);
      return (sink: SinkConfig, id) => ({ ...redacted(sink), id, status: statusOf(id) });
    },
  },
  monitors: {
    noun: "monitor",
    body: monitorSchema,
    view: schemas.monitorViewSchema,
    accept: (body, { daemon, resources, signal }) =>
      withImportedSpec(daemon, parseBody(monitorSchema, body), resources, signal),
    async viewer(daemon, desired) {
      const statusOf = await monitorStatuses(daemon, desired);
      return (monitor: Monitor) => ({ ...monitor, status: statusOf(monitor) });
    },
  },
  workers: {
    noun: "worker",
    body: workerConfigSchema,
    view: schemas.workerViewSchema,
    accept: async (body) => parseBody(workerConfigSchema, body),
    async viewer(daemon, desired) {
      const statusOf = await workerStatuses(daemon, desired);
      // A worker that names no catchUp goes by the one that it was stored with.
      const registered = [...daemon.networks.values()].flatMap(({ workers }) => workers.registered);
      const kept = new Map(registered.map(({ worker }) => [worker.id, worker.catchUp]));
      return (worker: Worker, id) => ({ ...worker, catchUp: worker.catchUp ?? kept.get(id), status: statusOf(worker) });
    },
  },
  backstops: {
    noun: "backstop",
    body: backstopSchema,
    view: schemas.backstopViewSchema,
    async accept(body, { daemon }) {
      const backstop = parseBody(backstopSchema, body);
      const stored = await new SqlBackstopStore(daemon.context.database).get(backstop.subscriptionId);
      if (stored?.cancelledAt === undefined) return backstop;
      throw new Refusal(
        409,
        "cancelled",
        `${stored.subscriptionId} was cancelled for good. Choose a new subscriptionId`,
      );
    },
    async viewer(daemon, desired) {
      const statusOf = await backstopStatuses(daemon, desired);
      return (backstop: BackstopConfig) => ({ ...backstop, status: statusOf(backstop) });
    },
  },
};
