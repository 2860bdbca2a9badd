import { type EventEmitter, once } from "node:events";
import { PassThrough, type Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "../../../../base/errors.js";
import { untilAborted } from "../../../../base/until-aborted.js";
import { within } from "../../../../base/within.js";
import { MATCH } from "../../../../notify/outbox/message.js";
import { OutboxHistory, type StoredMessage } from "../../../../store/notify/outbox-history.js";
import type { EngineContext } from "../../../engine/context.js";
import { type Api, type App, whileAwaited } from "../../api.js";
import { messageView } from "../../message-view.js";
import { Refusal } from "../../refusal.js";
import { digitsSchema, filterSchema } from "../../schemas/envelope.js";
import { answers } from "../route-options.js";

export const MAX_STREAMS = 64;
const PAGE = 200;
/** What another replica commits raises no event here. */
const POLL_MS = 1_000;
const PING_MS = 15_000;
const STALL_MS = 30_000;

const querySchema = z.strictObject({
  monitor: filterSchema,
  only: z.enum(["matches", "notices"]).optional(),
  after: digitsSchema.optional().describe("A `seq` to start after. Last-Event-ID wins over it. Default: from now on"),
});

export interface Feed extends Pick<EngineContext, "clock" | "events" | "signal"> {
  readonly history: Pick<OutboxHistory, "messagesAfter">;
  readonly after: number;
  wanted(message: StoredMessage): boolean;
  /** Learns what the views of these need. */
  prepare?(messages: readonly StoredMessage[]): Promise<void>;
  view(message: StoredMessage): unknown;
}

const frame = (event: string, id: number, data: unknown = {}) =>
  `event: ${event}\nid: ${id}\ndata: ${JSON.stringify(data)}\n\n`;

/** Waits for an event, and gives whether it came in time. */
async function comes(emitter: EventEmitter, event: string, ms: number, { clock, signal }: Feed): Promise<boolean> {
  const over = new AbortController();
  const emitted = within(ms, once(emitter, event, { signal: over.signal }), clock);
  return (await untilAborted(emitted, signal).finally(() => over.abort())) !== undefined;
}

/**
 * Copies the outbox to one reader, at the reader's pace, so that a slow one holds a page and no more. It returns when
 * the reader has stalled. Pings carry the place too, or a narrow filter would resume from far back.
 */
export async function feed(out: Writable, options: Feed): Promise<void> {
  const { history, clock, events, signal } = options;
  let { after } = options;
  let wroteAt = clock.now();
  out.write(frame("ready", after));
  while (!signal.aborted) {
    const messages = await history.messagesAfter(after, PAGE);
    after = messages.at(-1)?.seq ?? after;
    const wanted = messages.filter((message) => options.wanted(message));
    await options.prepare?.(wanted);
    const frames = wanted.map((message) =>
      frame(message.type === MATCH ? "match" : "notice", message.seq, options.view(message)),
    );
    if (frames.length === 0 && clock.now() - wroteAt >= PING_MS) frames.push(frame("ping", after));
    for (const text of frames) {
      if (!out.write(text) && !(await comes(out, "drain", STALL_MS, options))) return;
      wroteAt = clock.now();
    }
    // SQLite answers without leaving the event loop's turn, so a reader that is far behind has to yield by itself.
    if (messages.length > 0) await nextTurn();
    else await comes(events, "queued", POLL_MS, options);
  }
}

export function streamRoute(app: App, { daemon }: Api): void {
  const { context } = daemon;
  const view = (message: StoredMessage) => messageView(daemon, message);
  const prepare = (messages: readonly StoredMessage[]) => daemon.sinks.learnDecimals(messages);
  const history = new OutboxHistory(context.database);
  let open = 0;
  const eventStream = {
    description: "The events ready, match, notice and ping",
    content: { "text/event-stream": { schema: z.unknown() } },
  };
  const { schema } = answers("alerts", "Follow matches and notices as server-sent events", eventStream, {
    querystring: querySchema,
    headers: z.looseObject({ "last-event-id": digitsSchema.or(z.literal("")).optional() }),
  });

  app.get("/stream", { schema, exposeHeadRoute: false }, async ({ query, headers }, reply) => {
    const newest = (await history.messages({}, { limit: 1 })).items[0]?.seq ?? 0;
    // An id from beyond the end is one of another store's.
    const after = Math.min(newest, Number(headers["last-event-id"] || (query.after ?? newest)));
    if (open >= MAX_STREAMS) throw new Refusal(429, "too_many_streams", `${MAX_STREAMS} streams are already open`);
    const wanted = ({ type, stream }: StoredMessage) =>
      (query.monitor ?? stream) === stream && query.only !== (type === MATCH ? "notices" : "matches");
    const signal = whileAwaited(reply);
    const out = new PassThrough();
    open++;
    void feed(out, { ...context, history, after, wanted, prepare, view, signal })
      .catch((error: unknown) => {
        if (!signal.aborted) context.logger.warn({ error: messageOf(error) }, "Closed a live stream");
      })
      .finally(() => {
        open--;
        reply.raw.destroy();
      });
    return reply.type("text/event-stream; charset=utf-8").header("x-accel-buffering", "no").send(out);
  });
}
