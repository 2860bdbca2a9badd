import { z } from "zod";
import { knownPassphrase } from "../../chain/networks.js";
import { tryParseAddress } from "../../chain/xdr/address.js";
import { AddressSet } from "../../decode/matching/address-set.js";
import type { SpecInput } from "../../decode/specs/spec-input.js";
import { orderedSpecSchema } from "../../decode/specs/spec-schema.js";
import { retryShape, type SinkConfig, sinkSchema } from "../../notify/sinks/sink-schema.js";
import { signerSchema } from "../../submit/signers/signer-schema.js";
import { publishedLogSchema } from "../../verify/anchors/log-schema.js";
import { idSchema, monitorSchema } from "../../watch/monitors/monitor-schema.js";
import { type Worker, type WorkerInput, workerConfigSchema } from "../../workers/definition/worker-schema.js";
import { keepAliveSchema } from "../../workers/forecast/keeping.js";
import type { Components } from "../engine/components.js";

const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" });

const endpointSchema = z.strictObject({
  name: idSchema,
  url: httpUrl,
  headers: z.record(z.string(), z.string()).optional(),
  requestsPerSecond: z.number().positive().optional(),
  timeoutMs: z.int().min(100).max(600_000).optional(),
});

const account = z.string().refine((text) => tryParseAddress(text)?.kind === "account", "must be an account, G…");

const networkSchema = z.strictObject({
  passphrase: z.string().min(1).optional(),
  rpc: z.array(endpointSchema).max(32).default([]),
  startLedger: z.int().min(1).max(0xffffffff).optional(),
  archive: z.string().min(1).optional(),
  onGap: z.enum(["continue", "halt"]).default("continue"),
  notify: z.array(z.string()).default([]),
  signer: signerSchema.optional(),
  channels: z.array(account).max(1_000).optional(),
  anchor: z.boolean().default(true),
  keepAlive: keepAliveSchema.optional(),
  feeMultiplier: z.number().min(1).max(10).optional(),
  maxFeeStroops: z.int().min(100).max(0xffffffff).optional(),
  lowBalanceStroops: z.int().min(0).optional(),
  validForLedgers: z.int().min(1).max(1_000).optional(),
  source: z.string().default("stellar-rpc"),
  decoder: z.string().default("stellar"),
  specImporter: z.string().default("stellar-rpc"),
});

const networksSchema = z.record(idSchema, networkSchema).transform((networks, context) =>
  Object.fromEntries(
    Object.entries(networks).map(([id, network]) => {
      const passphrase = network.passphrase ?? knownPassphrase(id);
      const message = "needs a passphrase. Only mainnet, testnet and futurenet know their own";
      if (!passphrase) context.addIssue({ code: "custom", path: [id], message });
      return [id, { ...network, passphrase: passphrase ?? "" }];
    }),
  ),
);

const serverSchema = z.strictObject({
  host: z.string().min(1).default("127.0.0.1"),
  port: z.int().min(0).max(65_535).default(7800),
  token: z
    .string()
    .regex(/^[!-~]+$/, "must be printable ASCII with no spaces")
    .optional(),
  allowPrivateTargets: z.boolean().default(false),
  publicManifest: z.boolean().default(false),
  requestsPerMinute: z.int().min(1).default(1_200),
});

export const backstopSchema = z.strictObject({
  subscriptionId: idSchema,
  workerId: z.string().min(1),
  manifestUrl: httpUrl
    .refine((url) => !URL.parse(url)?.username && !URL.parse(url)?.password, "must have no user or password")
    .optional(),
  tier: z.literal("time-insensitive"),
  graceLedgers: z.int().min(0),
  notify: z.array(z.string()).max(50).default([]),
});

const factories = z
  .record(
    z.string(),
    z.custom((value) => typeof value === "function", "must be a function"),
  )
  .optional();

/** Only a config that is code can have these. */
const componentsSchema = z.strictObject({
  sources: factories,
  decoders: factories,
  specImporters: factories,
  sinks: factories,
}) as z.ZodType<Partial<Components>, Partial<Components>>;

/** @param extraSinkTypes Sinks of an embedding program, which check their own settings. */
export function configSchema(extraSinkTypes: readonly string[] = []) {
  const extras = extraSinkTypes.map((type) => z.looseObject({ type: z.literal(type), ...retryShape }));
  const builtIn = sinkSchema.options.filter((option) => !extraSinkTypes.includes(option.shape.type.value));
  const anySink = z.discriminatedUnion("type", [...builtIn, ...extras] as never) as z.ZodType<SinkConfig, SinkInput>;
  return z.strictObject({
    store: z.string().min(1).default("sidereal.db"),
    server: z.union([serverSchema, z.literal(false)]).prefault({}),
    leaseMs: z.int().min(500).max(600_000).default(10_000),
    retentionDays: z.number().positive().max(36_500).default(7),
    networks: networksSchema.prefault({}),
    specs: z.record(idSchema, orderedSpecSchema).default({}),
    sinks: z.record(idSchema, anySink).default({}),
    lists: z
      .record(idSchema, z.instanceof(AddressSet, { error: "must be a list of addresses, or { file: PATH }" }))
      .default({}),
    monitors: z.array(monitorSchema).default([]),
    workers: z.array(workerConfigSchema).default([]),
    backstops: z.array(backstopSchema).default([]),
    logs: z.array(publishedLogSchema).default([]),
    components: componentsSchema.optional(),
  });
}

type Schema = ReturnType<typeof configSchema>;
type SinkInput = z.input<typeof sinkSchema> | { type: string; [setting: string]: unknown };

/** A config as a program passes it to `run`. Its workers may have `buildArgs`. */
export type ConfigInput = Omit<z.input<Schema>, "workers" | "specs" | "lists"> & {
  lists?: Record<string, readonly string[] | { file: string } | AddressSet>;
  workers?: WorkerInput[];
  specs?: Record<string, SpecInput | string>;
};

/** A checked config, with its defaults filled in and its files read. */
export type Config = Omit<z.output<Schema>, "workers"> & { workers: Worker[] };
export type NetworkConfig = Config["networks"][string];
export type ServerConfig = Exclude<Config["server"], false>;
export type BackstopConfig = Config["backstops"][number];

/** What can change while the daemon runs. */
export type Resources = Pick<Config, "specs" | "sinks" | "monitors" | "workers" | "backstops"> & {
  /** Only their names count here. Their addresses are kept apart, so that changing one is no change of config. */
  lists: Record<string, unknown>;
};
