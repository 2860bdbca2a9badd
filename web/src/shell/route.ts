import { useEffect, useState } from "preact/hooks";

export interface Route {
  readonly section: string;
  readonly id?: string;
  readonly query: URLSearchParams;
  /** Counts the links that were followed and the steps through history, but not a page's own notes in the URL. */
  readonly visit: number;
}

/** Routes live in the fragment (`#/workers/payroll`), so the daemon serves one page. Ids need no escaping. */
function currentRoute(visit = 0): Route {
  const [path = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section = "", id] = path.split("/");
  return { section, id: id || undefined, query: new URLSearchParams(query), visit };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(() => currentRoute());
  useEffect(() => {
    const update = () => setRoute(({ visit }) => currentRoute(visit + 1));
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
