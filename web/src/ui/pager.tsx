import { useEffect, useState } from "preact/hooks";
import { pathWith } from "../api/request.js";
import type { Page } from "../api/types.js";
import { type Query, useQuery } from "../api/use-query.js";

export interface Paged<Item> extends Query<Page<Item>> {
  readonly older?: () => void;
  readonly newer?: () => void;
}

/** One page of a list at a time, starting from the newest. */
export function usePaged<Item>(path: string, parameters: { limit: number; workerId?: string }): Paged<Item> {
  const [trail, setTrail] = useState<string[]>([]);
  const query = useQuery<Page<Item>>(pathWith(path, { ...parameters, before: trail.at(-1) }));
  const next = query.data?.next;
  // Replays can empty an older page while newer ones still have rows.
  const emptied = trail.length > 0 && query.data?.items.length === 0;
  useEffect(() => {
    if (emptied) setTrail(trail.slice(0, -1));
  }, [emptied, trail]);
  return {
    ...query,
    ...(emptied && { data: undefined }),
    older: next === undefined ? undefined : () => setTrail([...trail, next]),
    newer: trail.length === 0 ? undefined : () => setTrail(trail.slice(0, -1)),
  };
}

export function Pager({ of: { older, newer } }: { of: Paged<unknown> }) {
  if (!older && !newer) return null;
  return (
    <>
      <button type="button" class="small" aria-disabled={!older} onClick={older}>
        Older
      </button>
      <button type="button" class="small" aria-disabled={!newer} onClick={newer}>
        Newer
      </button>
    </>
  );
}
