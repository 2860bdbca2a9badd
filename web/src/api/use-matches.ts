import { useEffect, useState } from "preact/hooks";
import { readEvents } from "./event-stream.js";
import { get, pathWith, type RequestError, toRequestError } from "./request.js";
import type { Match, Page } from "./types.js";

const RECONNECT_MS = 2000;
/** A busy monitor matches hundreds of times a ledger: draw them together. */
const DRAW_MS = 150;

export interface LiveMatches {
  /** Newest first. */
  readonly matches?: readonly Match[];
  /** Counts those that came by the stream, whether or not they are still listed. */
  readonly arrived: number;
  readonly live: boolean;
  readonly error?: RequestError;
}

/** The newest matches: listed once, then followed, and after a break resumed from the last one seen. */
export function useMatches(monitor: string, limit: number): LiveMatches {
  const [shown, show] = useState<LiveMatches>({ arrived: 0, live: false });

  useEffect(() => {
    const stop = new AbortController();
    let state: LiveMatches = { arrived: 0, live: false };
    let drawing: number | undefined;
    function update(change: Partial<LiveMatches>) {
      state = { ...state, ...change };
      drawing ??= window.setTimeout(() => {
        drawing = undefined;
        if (!stop.signal.aborted) show(state);
      }, DRAW_MS);
    }

    async function follow() {
      let matches = state.matches ?? (await get<Page<Match>>(pathWith("matches", { monitor, limit }))).items;
      update({ matches });
      const path = pathWith("stream", { monitor, only: "matches" });
      for await (const events of readEvents(path, matches[0]?.seq ?? 0, stop.signal)) {
        const fresh = events.filter(({ event }) => event === "match").map(({ data }): Match => JSON.parse(data));
        matches = [...fresh.toReversed(), ...matches].slice(0, limit);
        update({ matches, arrived: state.arrived + fresh.length, live: true, error: undefined });
      }
    }

    async function keepFollowing() {
      while (!stop.signal.aborted) {
        update({ live: false, error: await follow().then(() => undefined, toRequestError) });
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
      }
    }

    show(state);
    void keepFollowing();
    return () => stop.abort();
  }, [monitor, limit]);

  return shown;
}
