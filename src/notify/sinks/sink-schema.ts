import { z } from "zod";
import { SINK_KINDS } from "./sink-kinds.js";

/** What every sink has, those of an embedding program too. */
export const retryShape = {
  maxAttempts: z
    .int()
    .min(1)
    .max(10_000)
    .default(25)
    .describe("The failed tries after which an alert becomes a dead letter. The defaults give about 2½ hours"),
  retryMs: z
    .int()
    .min(10)
    .max(600_000)
    .default(1_000)
    .describe("The first pause between tries, which doubles up to 10 minutes"),
};

type Kind = (typeof SINK_KINDS)[number];
type WithRetries<Own> =
  Own extends z.ZodObject<infer Shape> ? z.ZodObject<Shape & typeof retryShape, z.core.$strict> : never;
type SinkSchema = WithRetries<Kind["schema"]>;

function schemasOf(kinds: readonly { schema: z.ZodObject }[]) {
  return kinds.map(({ schema }) => schema.safeExtend(retryShape)) as [SinkSchema, ...SinkSchema[]];
}

export const sinkSchema = z.discriminatedUnion("type", schemasOf(SINK_KINDS));
export type SinkConfig = z.output<typeof sinkSchema>;

/** The sinks that talk to a service. The API offers only these, since the others write to the server itself. */
export const remoteSinkSchemas = schemasOf(SINK_KINDS.filter(({ target }) => target));

const remoteTypes = remoteSinkSchemas.map(({ shape }) => shape.type.value);
const choice = `${remoteTypes.slice(0, -1).join(", ")} or ${remoteTypes.at(-1)}`;

export const remoteSinkSchema = z.discriminatedUnion("type", remoteSinkSchemas, {
  error: `must be ${choice}. Only the config file can declare the other types`,
});
