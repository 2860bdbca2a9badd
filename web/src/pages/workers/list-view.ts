import { useState } from "preact/hooks";
import { SECRET_KEY } from "../../format/text.js";

export const MAX_SEARCH = 200;
export const TROUBLE = { any: "In trouble", none: "Well" };

/** The parameters of `/v1/workers`, which the page's URL has under the same names. */
interface Filter {
  readonly search: string;
  readonly trouble: string;
  readonly network: string;
}

interface ListView extends Filter {
  /** The `before` of each page on the way to this one. */
  readonly trail: readonly string[];
}

/** A link may be old or mistyped, and a filter that the page could not show could not be taken off. */
function viewIn(query: URLSearchParams, networks: readonly string[]): ListView {
  const oneOf = (name: string, known: readonly string[]) => known.find((value) => value === query.get(name)) ?? "";
  return {
    search: (query.get("search") ?? "").trim().slice(0, MAX_SEARCH),
    trouble: oneOf("trouble", Object.keys(TROUBLE)),
    network: oneOf("network", networks),
    trail: query.getAll("before").filter((before) => /^\d:[ -~]{1,200}$/.test(before)),
  };
}

function linkTo({ trail, ...filter }: ListView): string {
  const given = Object.entries(filter).filter(([, value]) => value !== "" && !SECRET_KEY.test(value));
  const query = new URLSearchParams([...given, ...trail.map((before) => ["before", before])]).toString();
  return query ? `#/workers?${query}` : "#/workers";
}

/** The list's filter and page, kept in the URL. It is written without leaving the page, so a field keeps its focus. */
export function useListView(networks: readonly string[]) {
  const inUrl = () => viewIn(new URLSearchParams(location.hash.split("?")[1]), networks);
  const [view, setView] = useState(inUrl);
  const show = (next: ListView, write: "pushState" | "replaceState") => {
    history[write](null, "", linkTo(next));
    setView(next);
  };
  return {
    view,
    narrow: (change: Partial<Filter>) => show({ ...view, ...change, trail: [] }, "replaceState"),
    turnTo: (trail: readonly string[]) => {
      show({ ...view, trail }, "pushState");
      scrollTo(0, 0);
    },
  };
}
