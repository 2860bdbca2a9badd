import { z } from "zod";
import type { Scrub } from "../format/scrub.js";
import { templateMistake } from "../format/template.js";
import type { Sink, SinkContext } from "./sink.js";

/** Only a `shown` setting ever appears in the API or in an error. A `private` one is no credential, as a path is not. */
export type Secrecy = "shown" | "private" | "secret";

export interface KindContext extends SinkContext {
  readonly scrub: Scrub;
}

/** An entry of the table of sinks. */
export interface SinkKind<Schema extends z.ZodObject = z.ZodObject, Settings = z.output<Schema>> {
  /** A strict object with a literal `type`. The settings for retries are added to it. */
  readonly schema: Schema;
  readonly secrecy: Record<Exclude<keyof Settings, "type" | "template">, Secrecy>;
  /** Other forms in which the sink sends its secrets, and so in which a service may quote them. */
  encodedSecrets?(settings: Settings): string[];
  /** Absent for a sink that writes to the daemon's own machine, which only the config file may declare. */
  readonly target?: {
    /** The settings that say who gets the alerts and the credentials. Stored secrets do not outlast a change to one. */
    readonly settings: readonly (keyof Settings & string)[];
    host(settings: Settings): string;
  };
  /** It sends alerts as they are and words none, so no token is asked for its decimals. */
  sendsJson?(settings: Settings): boolean;
  open(settings: Settings, context: KindContext): Sink;
}

/** Checks an entry against its own schema. */
export function sinkKind<Schema extends z.ZodObject>(kind: SinkKind<Schema>): SinkKind<Schema> {
  return kind;
}

export const urlTarget = { settings: ["url"], host: ({ url }: { url: string }) => new URL(url).hostname } as const;

export const urlSetting = z
  .url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" })
  .max(2_048)
  .refine((text) => !/^[^/]*\/\/[^/]*@/.test(text), "cannot hold a user or password: use an authorization header");

export const templateSetting = z
  .string()
  .min(1)
  .max(4_000)
  .superRefine((source, context) => {
    const message = templateMistake(source);
    if (message) context.addIssue({ code: "custom", message });
  })
  .optional()
  .describe("A Mustache template for its messages");
