import { z } from "zod";
import { InputError, SiderealError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { assetEvents } from "../../decode/catalogs/stellar-asset.js";
import { assertCanMatch, createDecoder } from "../../decode/decoder.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { occurrenceShapes, structShape } from "../../decode/expressions/shapes.js";
import { TOKEN_EVENTS } from "../../decode/parties.js";
import { unknownName } from "../../decode/selecting/listed-names.js";
import { Selections } from "../../decode/selection.js";
import { callable } from "../../decode/specs/asset-spec.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import { eventSpec } from "../../decode/specs/smallest-spec.js";
import type { Shape, Spec } from "../../decode/specs/spec.js";
import type { SpecInput } from "../../decode/specs/spec-input.js";
import { specInputSchema } from "../../decode/specs/spec-schema.js";
import { contractSchema } from "../../decode/specs/values/call-schemas.js";
import type { Subscription } from "../../decode/subscription.js";
import type { Deferral } from "./deferral.js";
import { CancelCondition } from "./event-cancel.js";
import { about, checkDueAt, compileDelay, LONGEST_DELAY_MS } from "./event-delay.js";
import type { CheckContext, TriggerKind } from "./trigger-kind.js";

export interface EventTrigger {
  kind: "event";
  contractId: string;
  /** The event's name. */
  eventTopic: string;
  where?: string;
  /** Types the event, for a contract that does not declare it. Default: the contract's own spec. */
  spec?: SpecInput;
  /** CEL over `event`: when its window comes due, in Unix seconds. */
  dueAt?: string;
  /** In place of `dueAt`: how long after the event's ledger closed. */
  delayMs?: number;
  /** A later event of the same contract that cancels the window. `where` is CEL over `cancel` and `event`. */
  cancelOn?: { eventTopic: string | string[]; where?: string };
}

const MOST_CANCEL_TOPICS = 4;
const topicSchema = z.string().min(1).max(200);

const cancelTopicsOf = ({ cancelOn }: EventTrigger) => [...new Set([cancelOn?.eventTopic ?? []].flat())];
const topicsOf = (trigger: EventTrigger) => [trigger.eventTopic, ...cancelTopicsOf(trigger)];

function declares(spec: ReturnType<typeof callable>, topic: string): boolean {
  return spec?.events.some(({ name }) => name === topic) === true;
}

async function topicSubscription(trigger: EventTrigger, topic: string): Promise<Omit<Subscription, "id">> {
  const spec = trigger.spec && (await loadSpec(trigger.spec));
  // With `cancelOn`, a spec may type only some of the trigger's events.
  const isTyped = spec && (!trigger.cancelOn || "catalog" in spec || declares(spec, topic));
  const select = { events: [topic], addresses: [trigger.contractId] };
  return { specs: isTyped ? [spec] : undefined, select, includeUnreadable: true, exact: true };
}

async function subscription(trigger: EventTrigger): Promise<Omit<Subscription, "id">> {
  return { ...(await topicSubscription(trigger, trigger.eventTopic)), where: trigger.where };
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

/** The smallest spec that types the trigger's events. Most contracts do not declare theirs, which are then read raw. */
function typesOf(trigger: EventTrigger, declared: Spec): SpecInput | undefined {
  const { eventTopic, spec, cancelOn } = trigger;
  const isTyped = (topic: string) => (spec && "catalog" in declared) || declares(callable(declared), topic);
  if (!cancelOn) return spec || isTyped(eventTopic) ? eventSpec(declared, eventTopic) : undefined;
  const parts = topicsOf(trigger)
    .filter(isTyped)
    .map((topic) => eventSpec(declared, topic));
  // With a spec that declares none of them, this throws.
  if (parts.length === 0) return spec && eventSpec(declared, eventTopic);
  if ("catalog" in declared) return parts[0];
  return [...new Map(parts.flat().map((entry) => [JSON.stringify(entry), entry])).values()] as SpecInput;
}

// A contract may emit events that it does not declare, so a name that it lacks is only likely to be a mistake.
async function undeclared(trigger: EventTrigger, topics: readonly string[], context: CheckContext) {
  let untyped: string | undefined;
  for (const topic of topics) if (!(await topicSubscription(trigger, topic)).specs) untyped ??= topic;
  if (untyped === undefined) return undefined;
  const spec = await context.specOf(trigger.contractId).then(callable, () => undefined);
  const names = [...new Set(spec?.events.map(({ name }) => name))];
  if (names.length === 0) return undefined;
  if (names.includes(untyped)) return `Its trigger's spec does not declare the event ${untyped}, which is read raw`;
  return `Its trigger's contract declares no event ${untyped}, only ${names.join(", ")}`;
}

/** Runs a check of expressions over these events. A misspelt event has no fields, so that is named first. */
async function overEvents(trigger: EventTrigger, topics: string[], context: CheckContext, check: () => unknown) {
  try {
    await check();
  } catch (cause) {
    if (!(cause instanceof InputError)) throw cause;
    const likely = await undeclared(trigger, topics, context);
    if (likely === undefined) throw cause;
    throw new InputError(cause.code, `${printable(likely)}. ${cause.message}`, { cause, hint: cause.hint });
  }
}

function checkCancelWhere(where: string, variables: Record<"event" | "cancel", Shape>): void {
  const { mistakes, paths } = compileExpression(where, variables, { expect: "bool" });
  if (mistakes[0]) throw new InputError("cannot_match", mistakes[0]);
  if (paths.has("cancel")) return;
  throw new InputError("invalid_expression", "It never reads cancel, so one cancellation would end every window", {
    hint: "Compare the two events, as in cancel.args.id == event.args.id, or leave where out to cancel them all.",
  });
}

/** Checks `dueAt` and `cancelOn.where` against the fields that their events have. */
async function checkExpressions(trigger: EventTrigger, context: CheckContext): Promise<void> {
  const { eventTopic, dueAt, cancelOn } = trigger;
  const selections = new Selections(context.networkPassphrase);
  const shapeOf = async (topic: string) => {
    const { candidates } = selections.of({ id: "trigger", ...(await topicSubscription(trigger, topic)) });
    return structShape(occurrenceShapes(candidates, { transactions: false }));
  };
  const event = await shapeOf(eventTopic);
  if (dueAt !== undefined) {
    await overEvents(trigger, [eventTopic], context, () => about("dueAt", () => checkDueAt(dueAt, event)));
  }
  const where = cancelOn?.where;
  if (where === undefined) return;
  for (const topic of cancelTopicsOf(trigger)) {
    const variables = { event, cancel: await shapeOf(topic) };
    const check = () =>
      about(`cancelOn.where, for the event ${printable(topic)}`, () => checkCancelWhere(where, variables));
    await overEvents(trigger, [eventTopic, topic], context, check);
  }
}

async function deferral(trigger: EventTrigger): Promise<Deferral> {
  const { cancelOn } = trigger;
  const dueMs = about("dueAt", () => compileDelay(trigger));
  const condition = cancelOn && about("cancelOn.where", () => new CancelCondition(cancelOn.where));
  return {
    subscriptions: await Promise.all(cancelTopicsOf(trigger).map((topic) => topicSubscription(trigger, topic))),
    dueMs: (event) => about("dueAt", () => dueMs(event)),
    cancelTerms: (event) => about("cancelOn.where", () => condition?.termsFor(event) ?? {}),
    cancelMatch: (cancel) => condition?.matchFor(cancel),
  };
}

const defers = ({ dueAt, delayMs, cancelOn }: EventTrigger) => (dueAt ?? delayMs ?? cancelOn) !== undefined;

export const eventKind = {
  schema: z
    .strictObject({
      kind: z.literal("event").describe("Opens a window for each event"),
      contractId: contractSchema.describe("The contract that emits it"),
      eventTopic: topicSchema.describe("The event's first topic"),
      where: z.string().optional().describe("An expression that the event must pass"),
      spec: specInputSchema
        .optional()
        .describe("A spec for an event that the contract does not declare, which is otherwise read raw"),
      dueAt: z
        .string({ error: "must be an expression, such as event.args.eta" })
        .min(1)
        .optional()
        .describe("An expression over `event` that gives the due time in Unix seconds, at most ten years later"),
      delayMs: z
        .int()
        .min(0)
        .max(LONGEST_DELAY_MS, "must be at most ten years")
        .optional()
        .describe("In place of `dueAt`: how long after the event's ledger closed, up to ten years"),
      cancelOn: z
        .strictObject({
          eventTopic: z
            .union([topicSchema, z.array(topicSchema).min(1).max(MOST_CANCEL_TOPICS)])
            .describe("Its first topic, or several"),
          where: z
            .string()
            .optional()
            .describe("An expression over `cancel` and `event`. Without it, every earlier window is cancelled"),
        })
        .optional()
        .describe("A later event of the same contract that cancels the window"),
    })
    .refine(({ dueAt, delayMs }) => dueAt === undefined || delayMs === undefined, {
      path: ["delayMs"],
      message: "cannot be given with dueAt",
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
    if (isOwn && declared) for (const topic of topicsOf(trigger)) assertFirstTopic(topic, declared);
    const spec = declared && typesOf(trigger, declared);
    const typed = spec ? { ...trigger, spec } : trigger;
    await overEvents(typed, [typed.eventTopic], context, async () => {
      const decoder = await createDecoder([{ id: "trigger", ...(await subscription(typed)) }], context);
      if (isOwn) assertCanMatch(decoder);
    });
    if (isOwn && defers(typed)) await checkExpressions(typed, context);
    return typed;
  },

  warning: (trigger, context) => undeclared(trigger, topicsOf(trigger), context),

  subscription,
  defers,
  deferral,
} satisfies TriggerKind<EventTrigger>;
