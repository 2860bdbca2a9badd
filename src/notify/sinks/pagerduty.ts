import { z } from "zod";
import { clip } from "../format/clip.js";
import type { Presented } from "../format/presenter.js";
import { type Incident, incidentOf } from "../outbox/incidents.js";
import type { Body, Message } from "../outbox/message.js";
import { type Answer, assertAccepted, jsonOf, type Reading } from "../transport/http-failure.js";
import { Poster } from "../transport/poster.js";
import type { Receipts } from "./sink.js";
import { sinkKind, templateSetting, urlSetting, urlTarget } from "./sink-kind.js";

const MAX_SUMMARY = 1_024;
/** PagerDuty refuses an event of over 512 KB, and a stranger can make an occurrence that large. */
const MAX_DETAILS_BYTES = 100_000;
/** An integration key takes 120 events a minute. */
const PACE_MS = 500;
/** PagerDuty's 429 need not say how long to wait. */
const THROTTLED_MS = 30_000;
/** The recipient in the receipt of an alert that must not be sent any more. */
const OUTDATED = "outdated";

const refusalSchema = z.object({ message: z.string(), errors: z.array(z.string()).min(1) });

function read(answer: Answer): Reading {
  const refusal = refusalSchema.safeParse(jsonOf(answer)).data;
  const reason = refusal && `${refusal.message}: ${refusal.errors.join("; ")}`;
  // A wrong key gets a 400, as a wrong event does, and only the words tell which.
  const isWrongKey = answer.status === 400 && /routing.key/i.test(answer.body);
  return { reason, hold: isWrongKey ? "probe" : undefined, throttledMs: THROTTLED_MS };
}

function triggerOf(message: Message, { severity }: Incident, { line, text, values }: Presented) {
  const { timestamp, data } = JSON.parse(message.body) as Body;
  const fits = Buffer.byteLength(message.body) <= MAX_DETAILS_BYTES;
  const shortened = { text: clip(text, MAX_DETAILS_BYTES / 10), omitted: "The whole alert is too large for PagerDuty" };
  return {
    client: "Sidereal",
    payload: {
      summary: clip(line, MAX_SUMMARY),
      source: message.network || "sidereal",
      severity,
      timestamp,
      component: message.stream,
      class: message.type,
      custom_details: fits ? data : shortened,
    },
    links: typeof values.link === "string" ? [{ href: values.link, text: "Transaction" }] : undefined,
  };
}

/**
 * A dead letter that is replayed arrives after newer alerts. An old trigger would then open an incident that nothing
 * resolves, and an old resolve would close one that is live. A receipt lasts as long as its dead letter does.
 */
async function outdateOlder(message: Message, key: string, receipts: Receipts): Promise<void> {
  for await (const older of receipts.overtakenBy(message)) {
    const outdated = older.filter((other) => incidentOf(other).key === key);
    await receipts.add(outdated.map(({ id }) => ({ messageId: id, recipient: OUTDATED })));
  }
}

async function isOutdated({ id }: Message, receipts: Receipts): Promise<boolean> {
  return (await receipts.find([id])).some(({ recipient }) => recipient === OUTDATED);
}

/** PagerDuty's Events API v2. */
export const pagerduty = sinkKind({
  schema: z.strictObject({
    type: z.literal("pagerduty"),
    routingKey: z
      .string()
      .regex(/^[A-Za-z\d]{32}$/, "must be an integration key of 32 letters and digits, which a REST API key is not")
      .describe("The key of an Events API v2 integration"),
    url: urlSetting
      .default("https://events.pagerduty.com/v2/enqueue")
      .describe("In the EU region, use the host `events.eu.pagerduty.com`"),
    template: templateSetting,
  }),
  secrecy: { routingKey: "secret", url: "secret" },
  target: urlTarget,
  open({ routingKey, url }, context) {
    const poster = new Poster(url, context);
    return {
      paceMs: PACE_MS,
      async send([alert], signal, receipts) {
        const incident = incidentOf(alert);
        const { key, action } = incident;
        const keepsOrder = incident.isPaired && receipts !== undefined;
        if (action === "none" || (keepsOrder && (await isOutdated(alert, receipts)))) return 1;

        const trigger = action === "trigger" ? triggerOf(alert, incident, context.present(alert)) : {};
        const event = { routing_key: routingKey, event_action: action, dedup_key: key, ...trigger };
        assertAccepted(await poster.post(JSON.stringify(event), signal), context.scrub, read);
        if (keepsOrder) await outdateOlder(alert, key, receipts);
        return 1;
      },
      close: () => poster.close(),
    };
  },
});
