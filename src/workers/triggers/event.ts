import { z } from "zod";
import { InputError, SiderealError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { assetEvents } from "../../decode/catalogs/stellar-asset.js";
import { assertCanMatch, createDecoder } from "../../decode/decoder.js";
import { TOKEN_EVENTS } from "../../decode/parties.js";
import { unknownName } from "../../decode/selecting/listed-names.js";
import { callable } from "../../decode/specs/asset-spec.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import { eventSpec } from "../../decode/specs/smallest-spec.js";
import type { Spec } from "../../decode/specs/spec.js";
import type { SpecInput } from "../../decode/specs/spec-input.js";
import { specInputSchema } from "../../decode/specs/spec-schema.js";
import { contractSchema } from "../../decode/specs/values/call-schemas.js";
import type { Subscription } from "../../decode/subscription.js";
import type { TriggerKind } from "./trigger-kind.js";

export interface EventTrigger {
  kind: "event";
  contractId: string;
  /** The event's name. */
  eventTopic: string;
  where?: string;
  /** Types the event, for a contract that does not declare it. Default: the contract's own spec. */
  spec?: SpecInput;
}

async function subscription({ contractId, eventTopic, where, spec }: EventTrigger): Promise<Omit<Subscription, "id">> {
  const select = { events: [eventTopic], addresses: [contractId] };
  return { specs: spec && [await loadSpec(spec)], select, where, includeUnreadable: true, exact: true };
}

/** Throws if the contract's spec shows that `eventTopic` is another name for an event than its first topic. */
function assertFirstTopic(eventTopic: string, spec: Spec): void {
  if ("catalog" in spec) {
    if (spec.catalog !== "stellar-asset" || TOKEN_EVENTS.has(eventTopic)) return;
    const meant = assetEvents.find(({ schema }) => schema === eventTopic)?.name;
    throw unknownName("undeclared_name", "An asset has no event", eventTopic, meant ? [meant] : TOKEN_EVENTS);
  }
  if (spec.events.some(({ name }) => name === eventTopic)) return;
  const plan = spec.events.find(
    ({ schema, laterTopics }) => schema === eventTopic || laterTopics?.includes(eventTopic),
  );
  if (!plan) return;
  const { name, schema } = plan;
  const advice =
    name === "" ? "this event has no fixed one" : `write eventTopic: ${name}, and where: schema == "${schema}"`;
  throw new InputError(
    "undeclared_name",
    printable(`eventTopic is an event's first topic, which ${eventTopic} is not: ${advice}`),
  );
}

export const eventKind = {
  schema: z.strictObject({
    kind: z.literal("event"),
    contractId: contractSchema,
    eventTopic: z.string().min(1).max(200),
    where: z.string().optional(),
    spec: specInputSchema.optional(),
  }),
  variables: { event: { kind: "any" } },
  verifiable: true,
  serial: false,
  needsCatchUp: "is required for an event trigger: fire-all makes a call for each event, fire-once one for all",
  windowKey: ({ event }) => `e:${event?.id}`,
  countsAfter: ({ conditionOrder = Infinity }) => conditionOrder,
  crowdKey: ({ contractId, eventTopic }) => `event ${contractId} ${eventTopic}`,

  async check(trigger, context, isOwn) {
    const declared = trigger.spec
      ? await loadSpec(trigger.spec)
      : await context.specOf(trigger.contractId).catch((error: unknown) => {
          if (!(error instanceof SiderealError && error.code === "no_spec")) throw error;
        });
    if (isOwn && declared) assertFirstTopic(trigger.eventTopic, declared);
    // Most contracts do not declare their events, which are then read raw.
    const isTyped =
      declared && (trigger.spec || callable(declared)?.events.some(({ name }) => name === trigger.eventTopic));
    const typed = isTyped ? { ...trigger, spec: eventSpec(declared, trigger.eventTopic) } : trigger;
    const decoder = await createDecoder([{ id: "trigger", ...(await subscription(typed)) }], context);
    if (isOwn) assertCanMatch(decoder);
    return typed;
  },

  // A contract may emit events that it does not declare, so a name that it lacks is only likely to be a mistake.
  async warning(trigger, context) {
    if (trigger.spec) return undefined;
    const spec = await context.specOf(trigger.contractId).then(callable, () => undefined);
    const names = [...new Set(spec?.events.map(({ name }) => name))];
    if (names.length === 0) return undefined;
    return `Its trigger's contract declares no event ${trigger.eventTopic}, only ${names.join(", ")}`;
  },

  subscription,
} satisfies TriggerKind<EventTrigger>;
