import { expect, test } from "vitest";
import { checkFees, checkMatches } from "./check.js";

const terms = {
  from: 2,
  source: "S",
  target: "T",
  operator: "O",
  feeCap: 100,
  sinks: { pings: ["one"], payments: [] },
};
const ping = (id) => ({ ledger: 2, id, hash: `h${id}`, contract: "S", name: "ping", data: 1 });
const chain = { ledgers: [], transactions: [], calls: [], events: [ping("a"), ping("b")], payments: [] };
const arrival = (id, webhookId = `w${id}`) => ({
  sink: "one",
  id: webhookId,
  body: { type: "monitor.match", data: { monitor: "pings", occurrence: { id, tx: { hash: `h${id}` } } } },
});
const kinds = (findings) => findings.map(({ kind }) => kind);

test.each([
  [[], [arrival("a"), arrival("a"), arrival("b")]],
  [["match lost"], [arrival("a")]],
  [["match unexpected"], [arrival("a"), arrival("b"), arrival("c")]],
  [["repeat differs"], [arrival("a"), arrival("a", "other"), arrival("b")]],
  [["id shared"], [arrival("a"), arrival("b", "wa")]],
  [["match out of order"], [arrival("b"), arrival("a")]],
])("in a receiver's log the checker finds %j", (found, log) => {
  expect(kinds(checkMatches(chain, log, terms, 9).findings)).toEqual(found);
});

test.each([
  [[], 100],
  [["fee over its cap"], 101],
])("on a chain the checker finds %j", (found, fee) => {
  expect(kinds(checkFees({ ...chain, transactions: [{ by: "O", fee }] }, terms).findings)).toEqual(found);
});
