import type { z } from "zod";
import { builtInSpec, CATALOGS, loadSpec } from "../../decode/specs/load-spec.js";
import { remoteSinkSchema } from "../../notify/sinks/sink-schema.js";
import { namesPrivateHost } from "../../notify/transport/public-address.js";
import { SqlBackstopStore } from "../../store/backstop/backstop-store.js";
import { monitorSchema } from "../../watch/monitors/monitor-schema.js";
import { workerConfigSchema } from "../../workers/definition/worker-schema.js";
import { backstopSchema, type Resources } from "../config/config-schema.js";
import type { Daemon } from "../engine/daemon.js";
import type { DesiredState } from "../engine/resources/desired-state.js";
import type { Kind } from "../engine/resources/resources.js";
import { parseBody } from "../engine/resources/stored-body.js";
import type { Api } from "./api.js";
import { specOfContract, withImportedSpec } from "./contract-spec.js";
import { invalid, Refusal } from "./refusal.js";
import * as schemas from "./schemas/resources.js";
import { assertPublicTarget, withStoredSecrets } from "./sink-secrets.js";
import { backstopViewer } from "./views/backstop-view.js";
import { monitorViewer } from "./views/monitor-view.js";
import { sinkViewer } from "./views/sink-view.js";
import { specViewer } from "./views/spec-view.js";
import { workerViewer } from "./views/worker-view.js";

export type Fields = Record<string, unknown>;

interface Writing extends Api {
  readonly resources: Resources;
  readonly signal: AbortSignal;
}

/** What differs between the kinds of resource. Lists have routes of their own. */
interface ResourceKind {
  readonly noun: string;
  readonly body: z.ZodType;
  readonly view: z.ZodType;
  /** Checks a body, and gives what is to be stored. */
  accept(body: Fields, writing: Writing): Promise<unknown>;
  /** Reads the store once, and gives the function that shows a resource as an answer does. */
  viewer(daemon: Daemon, desired: DesiredState): Promise<(body: never, id: string) => Fields>;
}

export const KINDS: Record<Exclude<Kind, "lists">, ResourceKind> = {
  specs: {
    noun: "spec",
    body: schemas.specBodySchema,
    view: schemas.specViewSchema,
    async accept(body, { daemon, resources, signal }) {
      const { id, network, contractId = "", spec = contractId } = parseBody(schemas.specBodySchema, body);
      // It would take the catalog's place in every monitor, the config file's too.
      if (CATALOGS.some((name) => name === id.toLowerCase())) throw invalid(`id: ${id} is the name of a catalog`);
      const isReady = builtInSpec(id) && !Object.hasOwn(resources.specs, id);
      if (isReady && resources.monitors.some((monitor) => monitor.spec === id)) {
        throw invalid(`id: ${id} is the name of a ready spec that a monitor uses`);
      }
      if (typeof spec === "string") return specOfContract(daemon, { network, contractId: spec }, signal);
      await loadSpec(spec);
      return spec;
    },
    viewer: specViewer,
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
    viewer: sinkViewer,
  },
  monitors: {
    noun: "monitor",
    body: monitorSchema,
    view: schemas.monitorViewSchema,
    accept: (body, { daemon, resources, signal }) =>
      withImportedSpec(daemon, parseBody(monitorSchema, body), resources, signal),
    viewer: monitorViewer,
  },
  workers: {
    noun: "worker",
    body: workerConfigSchema,
    view: schemas.workerViewSchema,
    accept: async (body) => parseBody(workerConfigSchema, body),
    viewer: workerViewer,
  },
  backstops: {
    noun: "backstop",
    body: backstopSchema,
    view: schemas.backstopViewSchema,
    async accept(body, { daemon, config }) {
      const backstop = parseBody(backstopSchema, body);
      const { manifestUrl } = backstop;
      if (manifestUrl && !config.allowPrivateTargets && namesPrivateHost(new URL(manifestUrl).hostname)) {
        throw invalid("manifestUrl: is a private address, which needs server.allowPrivateTargets");
      }
      const stored = await new SqlBackstopStore(daemon.context.database).get(backstop.subscriptionId);
      if (stored?.cancelledAt === undefined) return backstop;
      const message = `${stored.subscriptionId} was cancelled for good. Choose a new subscriptionId`;
      throw new Refusal(409, "cancelled", message);
    },
    viewer: backstopViewer,
  },
};
