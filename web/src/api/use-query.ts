import { useEffect, useState } from "preact/hooks";
import { joinPolls, pauseFor } from "./poll-budget.js";
import { get, type RequestError, toRequestError } from "./request.js";
import { useVisible } from "./use-visible.js";

const POLL_MS = 3000;

export interface Query<T> {
  readonly data?: T;
  readonly error?: RequestError;
  /** When `data` arrived, by the browser's clock. */
  readonly at?: number;
  readonly refresh: () => void;
}

/**
 * Reads a path now, and again after each answer for as long as the tab is visible. The more that a
 * page reads, the longer each waits, unless it `keepsPace`.
 */
export function useQuery<T>(path: string, everyMs = POLL_MS, { keepsPace = false } = {}): Query<T> {
  const [answer, setAnswer] = useState<Omit<Query<T>, "refresh"> & { path: string }>({ path });
  const [round, setRound] = useState(0);
  const refresh = () => setRound((count) => count + 1);

  const visible = useVisible();

  useEffect(() => (keepsPace ? undefined : joinPolls(everyMs)), [everyMs, keepsPace]);

  useEffect(() => {
    if (!visible) return;
    let current = true;
    let timer: number | undefined;
    void get<T>(path)
      .then(
        (data) => current && setAnswer({ path, data, at: Date.now() }),
        (error) =>
          current && setAnswer((last) => ({ ...(last.path === path && last), path, error: toRequestError(error) })),
      )
      .then(() => {
        if (current) timer = window.setTimeout(refresh, keepsPace ? everyMs : pauseFor(everyMs));
      });
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [path, round, everyMs, keepsPace, visible]);

  return { ...(answer.path === path && answer), refresh };
}
