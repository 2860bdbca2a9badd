/**
 * Loads the items in order, up to `limit` at once. The depth grows by one for each result taken, so a reader that
 * wants only the first few does not pay for many. Whatever is still loading when the reader stops is aborted.
 */
export async function* readAhead<Item, Result>(
  items: Iterator<Item>,
  load: (item: Item, signal: AbortSignal) => Promise<Result>,
  limit: number,
  signal?: AbortSignal,
): AsyncGenerator<Result> {
  const controller = new AbortController();
  const abort = () => controller.abort(signal?.reason);
  signal?.addEventListener("abort", abort);
  const loading: Promise<Result>[] = [];
  try {
    for (let depth = 1; ; depth = Math.min(depth + 1, limit)) {
      signal?.throwIfAborted();
      while (loading.length < depth) {
        const next = items.next();
        if (next.done) break;
        const result = load(next.value, controller.signal);
        // A failure is thrown in its turn, below.
        result.catch(() => {});
        loading.push(result);
      }
      const first = loading.shift();
      if (!first) return;
      yield await first;
    }
  } finally {
    signal?.removeEventListener("abort", abort);
    if (loading.length > 0) controller.abort();
  }
}
