import { z } from "zod";
import { templateMistake } from "../format/template.js";

const url = z
  .url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" })
  .max(2_048)
  .refine((text) => !/^[^/]*\/\/[^/]*@/.test(text), "cannot hold a user or password: use an authorization header");

const template = z
  .string()
  .min(1)
  .max(4_000)
  .superRefine((source, context) => {
    const message = templateMistake(source);
    if (message) context.addIssue({ code: "custom", message });
  })
  .optional();

const headerName = z
  .string()
  .regex(/^[\w-]+$/, "is not a header name")
  .refine(
    (name) => !/^(webhook-.*|content-(type|length)|host|connection|transfer-encoding)$/i.test(name),
    "is set by Sidereal",
  );

const secret = z.string().refine(
  (text) =>
    z
      .base64()
      .min(1)
      .safeParse(text.replace(/^whsec_/, "")).success,
  "must be base64, with or without whsec_ before it. `openssl rand -base64 32` makes one",
);

/** The bare address of a mailbox such as `Alerts <ops@example.com>`. */
export function addressOf(mailbox: string): string {
  return /^[^\p{Cc}<>,;:"@]*<(.*)>$/u.exec(mailbox)?.[1] ?? mailbox;
}

const mailbox = z
  .string()
  .max(320)
  .refine(
    (text) => z.email().safeParse(addressOf(text)).success,
    "must be an address, such as ops@example.com or Alerts <ops@example.com>",
  );

/** A server on this port speaks TLS from the first byte. */
const SMTPS_PORT = 465;

const format = z.enum(["jsonl", "text"]).default("jsonl");

/** What every sink has, those of an embedding program too. */
export const retryShape = {
  maxAttempts: z.int().min(1).max(10_000).default(25),
  retryMs: z.int().min(10).max(600_000).default(1_000),
};

function sink<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ type: z.literal(type), ...shape, ...retryShape });
}

/** The sinks that talk to a service. The API offers only these, since the others write to the server itself. */
export const remoteSinkSchemas = [
  sink("webhook", {
    url,
    secret: secret.optional(),
    headers: z.record(headerName, z.string().regex(/^[\t -~]*$/, "must be printable ASCII on one line")).optional(),
  }),
  sink("slack", { url, template }),
  sink("discord", { url, template }),
  sink("telegram", {
    token: z.string().regex(/^\d+:[\w-]+$/, "must be a bot token, such as 123456:ABC-def"),
    chatId: z.union([z.string().min(1), z.int()]),
    topicId: z.int().min(1).optional(),
    apiUrl: url.default("https://api.telegram.org"),
    template,
  }),
  sink("email", {
    host: z.string().min(1),
    port: z.int().min(1).max(65_535).default(587),
    tls: z.enum(["starttls", "implicit", "none"]).optional(),
    user: z.string().optional(),
    password: z.string().optional(),
    from: mailbox,
    to: z.array(mailbox).min(1).max(50),
    template,
  }).overwrite((email) => ({ ...email, tls: email.tls ?? (email.port === SMTPS_PORT ? "implicit" : "starttls") })),
] as const;

export const sinkSchema = z.discriminatedUnion("type", [
  ...remoteSinkSchemas,
  sink("file", { path: z.string().min(1), format, template }),
  sink("stdout", { format, template }),
]);

export type SinkConfig = z.output<typeof sinkSchema>;
export type SinkOf<Type extends SinkConfig["type"]> = Extract<SinkConfig, { type: Type }>;
