import { useEffect, useMemo, useState } from "preact/hooks";
import { readEvents } from "./event-stream.js";
import { get, pathWith, type RequestError, toRequestError } from "./request.js";
import type { Match, Page } from "./types.js";
import { useVisible } from "./use-visible.js";

const RECONNECT_MS = 2000;
/** A busy monitor matches hundreds of times a ledger: draw them together. */
const DRAW_MS = 150;

export interface LiveMatches {
  /** Newest first. */
  readonly matches?: readonly Match[];
  /** The `before` of the page after these, if there are older ones. */
  readonly next?: string;
  readonly live: boolean;
  readonly error?: RequestError;
}

/**
 * The newest matches: listed, and then followed from the last one listed. After a break they are listed again, which
 * costs one page however long it was. A hidden tab lets go of its stream, since a browser allows a host six connections.
 */
export function useMatches(monitor: string, limit: number): LiveMatches {
  const visible = useVisible();
  const feed = useMemo((): { state: LiveMatches } => ({ state: { live: false } }), [monitor, limit]);
  const [, draw] = useState(feed.state);

  useEffect(() => {
    if (!visible) return;
    const stop = new AbortController();
    let drawing: number | undefined;
    function update(change: Partial<LiveMatches>) {
      if (stop.signal.aborted) return;
      feed.state = { ...feed.state, ...change };
      drawing ??= window.setTimeout(() => {
        drawing = undefined;
        draw(feed.state);
      }, DRAW_MS);
    }

    async function follow() {
      let { items: matches, next } = await get<Page<Match>>(pathWith("matches", { monitor, limit }));
      update({ matches, next });
      const path = pathWith("stream", { monitor, only: "matches" });
      for await (const events of readEvents(path, matches[0]?.seq ?? 0, stop.signal)) {
        const fresh = events.filter(({ event }) => event === "match").map(({ data }): Match => JSON.parse(data));
        const all = [...fresh.toReversed(), ...matches];
        matches = all.slice(0, limit);
        if (all.length > limit) next = String(matches.at(-1)?.seq);
        update({ matches, next, live: true, error: undefined });
      }
    }

    async function keepFollowing() {
      while (!stop.signal.aborted) {
        update({ live: false, error: await follow().then(() => undefined, toRequestError) });
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
      }
    }

    void keepFollowing();
    return () => stop.abort();
  }, [feed, visible]);

  return feed.state;
}
