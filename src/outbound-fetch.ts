/** The `fetch` with which Sidereal reaches nodes and exports, unless the caller gives its own. */
export const outboundFetch: typeof fetch = (input, init) => fetch(input, init);
