import { createHmac, createSecretKey, type KeyObject } from "node:crypto";
import { z } from "zod";
import { bodyMistakes, fillJsonBody, parseJsonBody } from "../format/json-body.js";
import { ANY_ALERT } from "../format/template.js";
import { assertAccepted } from "../transport/http-failure.js";
import { Poster } from "../transport/poster.js";
import { sinkKind, urlSetting, urlTarget } from "./sink-kind.js";

const headerName = z
  .string()
  .regex(/^[\w-]+$/, "is not a header name")
  .refine(
    (name) => !/^(webhook-.*|content-(type|length)|host|connection|transfer-encoding)$/i.test(name),
    "is set by Sidereal",
  );

const headerValue = z.string().regex(/^[\t -~]*$/, "must be printable ASCII on one line");

const keyIn = (secret: string) => secret.replace(/^whsec_/, "");

const secretSetting = z
  .string()
  .refine(
    (text) => z.base64().min(1).safeParse(keyIn(text)).success,
    "must be base64, with or without whsec_ before it. `openssl rand -base64 32` makes one",
  );

const bodySetting = z
  .union([z.record(z.string(), z.unknown()), z.array(z.unknown()), z.string()])
  .superRefine((body, context) => {
    for (const { path, message } of bodyMistakes(body, ANY_ALERT)) {
      context.addIssue({ code: "custom", path: [...path], message });
    }
  })
  .describe("JSON to send in place of the standard body. Its strings are templates");

/** The headers that Standard Webhooks lays down. */
function standardHeaders(id: string, body: Buffer, key: KeyObject | undefined): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers: Record<string, string> = { "webhook-id": id, "webhook-timestamp": timestamp };
  if (!key) return headers;
  const signature = createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64");
  headers["webhook-signature"] = `v1,${signature}`;
  return headers;
}

export const webhook = sinkKind({
  schema: z.strictObject({
    type: z.literal("webhook"),
    url: urlSetting.describe("Where alerts are posted. Put credentials in `headers`"),
    secret: secretSetting
      .optional()
      .describe("A base64 key, with or without `whsec_`, for Standard Webhooks signatures"),
    headers: z.record(headerName, headerValue).optional().describe("Sent with every request"),
    body: bodySetting.optional(),
  }),
  // Some services take their key in the body.
  secrecy: { url: "secret", secret: "secret", headers: "secret", body: "secret" },
  target: urlTarget,
  sendsJson: ({ body }) => body === undefined,
  open({ url, secret, headers, body: setting }, context) {
    const template = parseJsonBody(setting);
    const poster = new Poster(url, context);
    const key = secret === undefined ? undefined : createSecretKey(keyIn(secret), "base64");
    return {
      async send([alert], signal) {
        const body = Buffer.from((template && fillJsonBody(template, alert, context.present)) ?? alert.body);
        const answer = await poster.post(
          body,
          signal,
          Object.assign({}, headers, standardHeaders(alert.id, body, key)),
        );
        assertAccepted(answer, context.scrub);
        return 1;
      },
      close: () => poster.close(),
    };
  },
});
