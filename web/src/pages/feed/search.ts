import { isAddress } from "../../format/text.js";

const NAMES = ["monitor", "tx", "address", "ledger", "fromLedger", "toLedger", "since", "until"] as const;

/** The parameters of `/v1/matches`, which the page's URL has under the same names. */
export type Search = Partial<Record<(typeof NAMES)[number], string>>;

/** A search as it is typed. */
export interface Typed {
  readonly sought: string;
  readonly from: string;
  readonly to: string;
}

export function searchIn(query: URLSearchParams): Search {
  return Object.fromEntries(NAMES.map((name) => [name, query.get(name)]).filter(([, value]) => value));
}

/** Whether it asks for more than one monitor's matches. */
export const isNarrow = (search: Search) => Object.keys(search).some((name) => name !== "monitor");

/** `trail` has the `before` of each page on the way to this one. */
export function linkTo(search: Search, trail: readonly string[] = []): string {
  const given = Object.entries({ ...search, before: trail.join(".") }).filter(([, value]) => value);
  return given.length > 0 ? `#/feed?${new URLSearchParams(given).toString()}` : "#/feed";
}

export function typedFor({ tx, address, ledger, fromLedger, toLedger, since, until }: Search): Typed {
  const bound = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(" ");
  const plain = (time?: string) => time?.replace(/^(.{10})T(.{8})Z$/, "$1 $2");
  return {
    sought: bound(address, tx, ledger),
    from: bound(fromLedger, plain(since)),
    to: bound(toLedger, plain(until)),
  };
}

const ledgerIn = (text: string) => (/^\d[\d,]{0,12}$/.test(text) ? text.replaceAll(",", "") : undefined);

/** Throws for a word that is none of the three. It may be a secret key, so it goes into no URL and no message. */
function soughtIn(text: string): Search {
  const search: Search = {};
  for (const word of text.split(/\s+/).filter(Boolean)) {
    // An explorer's URL ends in what it shows.
    const id = /^https?:\/\/[^?#]*\/([^/?#]+)/.exec(word)?.[1] ?? word;
    const ledger = ledgerIn(id);
    const isHash = /^[0-9a-f]{64}$/i.test(id);
    const name = ledger ? "ledger" : isHash ? "tx" : isAddress(id) ? "address" : "";
    if (!name) throw new Error("Search for a whole address, a transaction's hash or a ledger's number.");
    if (search[name]) throw new Error("Search for one address, one transaction and one ledger at most.");
    search[name] = ledger ?? id;
  }
  return search;
}

/** A time that leaves out its end means the whole day or minute. */
function boundIn(text: string, side: "from" | "to"): Search {
  const pattern = /^(?:([\d,]+)(?: +|$))?(?:(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?)?(?: ?(?:Z|UTC))?)?$/;
  const [whole, ledger, day, minute, second] = pattern.exec(text.trim()) ?? [];
  const [lastMinute, lastSecond] = side === "from" ? ["00:00", ":00"] : ["23:59", ":59"];
  const time = day && `${day}T${minute ?? lastMinute}${second ?? lastSecond}Z`;
  if (whole === undefined || (time && Number.isNaN(Date.parse(time)))) {
    throw new Error(`${side === "from" ? "From" : "To"} takes a ledger's number, or a time such as 2026-06-19 08:30.`);
  }
  return { [`${side}Ledger`]: ledger?.replaceAll(",", ""), [side === "from" ? "since" : "until"]: time };
}

export function searchFor({ sought, from, to }: Typed): Search {
  return { ...soughtIn(sought), ...boundIn(from, "from"), ...boundIn(to, "to") };
}
