import { z } from "zod";
import { testReceiver } from "./receiver.js";

export const ROUTING_KEY = "R0123456789abcdefABCDEF012345678";

// The rules are those of "Events API v2" in github.com/PagerDuty/developer-docs.
const MAX_BYTES = 512_000;
const common = { routing_key: z.string().length(32), dedup_key: z.string().min(1).max(255) };
const eventSchema = z.discriminatedUnion("event_action", [
  z.strictObject({ ...common, event_action: z.literal("resolve") }),
  z.strictObject({
    ...common,
    event_action: z.literal("trigger"),
    client: z.string().optional(),
    links: z.array(z.strictObject({ href: z.url(), text: z.string().optional() })).optional(),
    payload: z.strictObject({
      summary: z.string().min(1).max(1_024),
      source: z.string().min(1),
      severity: z.enum(["critical", "error", "warning", "info"]),
      timestamp: z.iso.datetime().optional(),
      component: z.string().optional(),
      class: z.string().optional(),
      custom_details: z.looseObject({}).optional(),
    }),
  }),
]);

function refusal(errors: string[]) {
  return { status: 400, body: JSON.stringify({ status: "invalid event", message: "Event object is invalid", errors }) };
}

/** A loopback PagerDuty. `open` has the first trigger of each open alert. While `outage` is set, it is the answer. */
export async function testPagerDuty() {
  const service = { open: new Map(), pages: 0, outage: undefined };
  const receiver = await testReceiver(({ path, body, json }) => {
    if (service.outage) return service.outage;
    if (path !== "/v2/enqueue") return 404;
    if (Buffer.byteLength(body) > MAX_BYTES) return refusal(["too large"]);
    const { error } = eventSchema.safeParse(json);
    if (error) return refusal([z.prettifyError(error)]);
    if (json.routing_key !== ROUTING_KEY) return { status: 400, body: "Invalid routing key" };
    if (json.event_action === "resolve") service.open.delete(json.dedup_key);
    else if (!service.open.has(json.dedup_key)) {
      service.open.set(json.dedup_key, json);
      service.pages++;
    }
    return { status: 202, body: JSON.stringify({ status: "success", dedup_key: json.dedup_key }) };
  });
  const settings = { type: "pagerduty", routingKey: ROUTING_KEY, url: `${receiver.url}/v2/enqueue` };
  return Object.assign(service, { settings, requests: receiver.requests });
}
