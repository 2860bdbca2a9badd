import { send } from "./request.js";

/** The daemon pings every 15 s, so this much silence is a dead connection. */
const SILENCE_MS = 40_000;

export interface StreamEvent {
  readonly event: string;
  readonly data: string;
}

function parseEvent(block: string): StreamEvent {
  const field = (name: string) =>
    block
      .split("\n")
      .filter((line) => line.startsWith(`${name}:`))
      .map((line) => line.slice(name.length + 1).trimStart())
      .join("\n");
  return { event: field("event"), data: field("data") };
}

/** Server-sent events, in the batches that they arrive in. Through fetch, since EventSource cannot send a token. */
export async function* readEvents(path: string, lastEventId: number, signal: AbortSignal) {
  const response = await send(path, { signal, headers: { "last-event-id": String(lastEventId) } });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (reader) {
    const watchdog = setTimeout(() => void reader.cancel(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const blocks = (unfinished + value).split("\n\n");
    unfinished = blocks.pop() ?? "";
    yield blocks.map(parseEvent);
  }
}
