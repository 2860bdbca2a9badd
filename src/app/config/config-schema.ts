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
  name: idSchema.describe("Stands for the endpoint in errors, logs and metrics, which never show its URL or headers"),
  url: httpUrl.describe("A `user:password@` in it is sent as basic authentication. Redirects are not followed"),
  headers: z.record(z.string(), z.string()).optional().describe("Sent with every request"),
  requestsPerSecond: z
    .number()
    .positive()
    .optional()
    .describe("The most that each process sends, evenly spaced. There is no limit by default"),
  timeoutMs: z.int().min(100).max(600_000).optional().meta({
    description: "How long a request may take. `getHealth` and `getNetwork` get at most 5 s",
    default: 30_000,
  }),
});

const account = z.string().refine((text) => tryParseAddress(text)?.kind === "account", "must be an account, G…");

const networkSchema = z.strictObject({
  passphrase: z
    .string()
    .min(1)
    .optional()
    .describe("Required unless the network is named `mainnet`, `testnet` or `futurenet`"),
  rpc: z
    .array(endpointSchema)
    .max(32)
    .default([])
    .describe("The stellar-rpc endpoints. When one fails, the next is tried"),
  startLedger: z
    .int()
    .min(1)
    .max(0xffffffff)
    .optional()
    .describe("Where a new store starts reading, by default the tip. An endpoint or the archive must hold it"),
  archive: z
    .string()
    .min(1)
    .optional()
    .describe("A Galexie store (folder, `s3://` or `https://`) for ledgers that the endpoints have dropped"),
  onGap: z
    .enum(["continue", "halt"])
    .default("continue")
    .describe("What to do at ledgers that no source has. Choose `halt` where a lost ledger is a lost deposit"),
  notify: z.array(z.string()).default([]).describe("The sinks that get all of this network's notices"),
  signer: signerSchema
    .optional()
    .describe(
      "Where the operator's key is: exactly one of `env`, `file`, `vault` and `command`. By default it is in `SIDEREAL_OPERATOR_SECRET`",
    ),
  channels: z
    .array(account)
    .max(1_000)
    .optional()
    .describe(
      "Accounts to send from; `[]` means the operator's alone. By default the daemon makes up to 20 as needed, with 2 XLM each",
    ),
  anchor: z
    .boolean()
    .default(true)
    .describe("Whether to anchor the workers' terms on the operator's account, which locks 0.5 XLM"),
  keepAlive: keepAliveSchema
    .optional()
    .describe("Contracts whose instance and code the operator pays to keep from being archived"),
  feeMultiplier: z
    .number()
    .min(1)
    .max(10)
    .optional()
    .meta({ description: "Scales the resource fee that simulation gives", default: 1.5 }),
  maxFeeStroops: z
    .int()
    .min(100)
    .max(0xffffffff)
    .optional()
    .meta({ description: "The most that one transaction may offer, rent included", default: 10_000_000 }),
  lowBalanceStroops: z.int().min(0).optional().meta({
    description:
      "A paying account that can spend less is reported daily. New channels and `keepAlive` never take the operator below it",
    default: 100_000_000,
  }),
  validForLedgers: z
    .int()
    .min(1)
    .max(1_000)
    .optional()
    .meta({ description: "How many ledgers a transaction has in which to land", default: 5 }),
  source: z.string().default("stellar-rpc").describe("The component that reads ledgers"),
  decoder: z.string().default("stellar").describe("The component that decodes them"),
  specImporter: z.string().default("stellar-rpc").describe("The component that fetches contracts' specs"),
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
  host: z.string().min(1).default("127.0.0.1").describe("The address to listen on"),
  port: z.int().min(0).max(65_535).default(7800).describe("0 takes any free port"),
  token: z
    .string()
    .regex(/^[!-~]+$/, "must be printable ASCII with no spaces")
    .optional()
    .describe("The API's bearer token, in printable ASCII. Required unless `host` is loopback"),
  allowPrivateTargets: z
    .boolean()
    .default(false)
    .describe("Lets sinks and backstops made through the API reach loopback, private and link-local addresses"),
  publicManifest: z.boolean().default(false).describe("Serves `/manifest` without the token"),
  requestsPerMinute: z.int().min(1).default(1_200).describe("The limit for each client address"),
});

export const backstopSchema = z.strictObject({
  subscriptionId: idSchema.describe("Names this backstop"),
  workerId: z.string().min(1).describe("The worker to cover, from `manifestUrl` or listed with `role: verify`"),
  manifestUrl: httpUrl
    .refine((url) => !URL.parse(url)?.username && !URL.parse(url)?.password, "must have no user or password")
    .optional()
    .describe("The operator's manifest, of at most 2 MiB. It is fetched again hourly, and when the anchor changes"),
  tier: z.literal("time-insensitive").describe("The only tier"),
  graceLedgers: z
    .int()
    .min(0)
    .describe("How long after the deadline the backstop waits. It also waits out the worker's own grace"),
  notify: z.array(z.string()).max(50).default([]).describe("The sinks for notices about the worker"),
});

const factories = z
  .record(
    z.string(),
    z.custom((value) => typeof value === "function", "must be a function"),
  )
  .optional();

/** Only a config that is code can have these. */
const componentsSchema = z.strictObject({
  sources: factories.describe("Factories by name, for a network's `source`"),
  decoders: factories.describe("Factories by name, for a network's `decoder`"),
  specImporters: factories.describe("Factories by name, for a network's `specImporter`"),
  sinks: factories.describe("Factories by name, for a sink's `type`"),
}) as z.ZodType<Partial<Components>, Partial<Components>>;

/** @param extraSinkTypes Sinks of an embedding program, which check their own settings. */
export function configSchema(extraSinkTypes: readonly string[] = []) {
  const extras = extraSinkTypes.map((type) => z.looseObject({ type: z.literal(type), ...retryShape }));
  const builtIn = sinkSchema.options.filter((option) => !extraSinkTypes.includes(option.shape.type.value));
  const anySink = z.discriminatedUnion("type", [...builtIn, ...extras] as never) as z.ZodType<SinkConfig, SinkInput>;
  return z.strictObject({
    store: z
      .string()
      .min(1)
      .default("sidereal.db")
      .describe("A SQLite file, or `postgres://USER:PASSWORD@HOST:5432/DATABASE` for replicas"),
    server: z
      .union([serverSchema, z.literal(false)])
      .prefault({})
      .describe("Where the API and the dashboard are served. `false` serves nothing"),
    leaseMs: z
      .int()
      .min(500)
      .max(600_000)
      .default(10_000)
      .describe("How long a silent replica keeps a source or a queue. A claim lasts three times as long"),
    retentionDays: z.number().positive().max(36_500).default(7).describe("How long delivered alerts are kept"),
    networks: networksSchema.prefault({}).describe("The networks, by name"),
    specs: z
      .record(idSchema, orderedSpecSchema)
      .default({})
      .describe("Specs or their files, by name, for monitors to share"),
    sinks: z.record(idSchema, anySink).default({}).describe("Where alerts can go, by name"),
    lists: z
      .record(idSchema, z.instanceof(AddressSet, { error: "must be a list of addresses, or { file: PATH }" }))
      .default({})
      .describe("Lists of up to a million addresses, by name. Each is the addresses, or `{ file: PATH }`"),
    monitors: z.array(monitorSchema).default([]).describe("What to watch"),
    workers: z.array(workerConfigSchema).default([]).describe("The calls to fire or verify"),
    backstops: z.array(backstopSchema).default([]).describe("Other operators' workers to cover"),
    logs: z
      .array(publishedLogSchema)
      .default([])
      .describe("Other operators' anchored logs, pasted from their manifests"),
    components: componentsSchema.optional().describe("Parts of your own, in a config that is code"),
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
