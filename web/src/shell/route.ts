import { useEffect, useState } from "preact/hooks";

export interface Route {
  readonly section: string;
  readonly id?: string;
  readonly query: URLSearchParams;
}

/** Routes live in the fragment (`#/workers/payroll`), so the daemon serves one page. Ids need no escaping. */
function currentRoute(): Route {
  const [path = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section = "", id] = path.split("/");
  return { section, id: id || undefined, query: new URLSearchParams(query) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
