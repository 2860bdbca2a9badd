import { expect, test } from "vitest";
import { checkCalls, checkMatches, checkVerdicts } from "./check.js";

const terms = {
  from: 2,
  source: "S",
  target: "T",
  operator: "O",
  feeCap: 100,
  sinks: { pings: ["one"], payments: [] },
  timers: [],
  echo: { id: "echo", every: 1 },
};
const ping = (id) => ({ ledger: 2, id, hash: `h${id}`, contract: "S", name: "ping", data: 1 });
const call = (id) => ({ ledger: 3, by: "O", contract: "T", name: "bump", args: [`echo:e:${id}`] });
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
  [[], [call("a"), call("b")], 100],
  [["window unfired"], [call("a")], 100],
  [["window called twice"], [call("a"), call("b"), call("a")], 100],
  [["call for no window"], [call("a"), call("b"), call("c")], 100],
  [["fee over its cap"], [call("a"), call("b")], 101],
])("on a chain the checker finds %j", (found, calls, fee) => {
  expect(kinds(checkCalls({ ...chain, calls, transactions: [{ by: "O", fee }] }, terms, 9).findings)).toEqual(found);
});

test("the checker finds a verdict that differs, and a window that neither side judged", () => {
  const [a, b] = ["a", "b"].map((id) => ({ windowId: `echo:e:${id}`, conditionLedger: 2, status: "fired" }));
  expect(checkVerdicts(chain, terms, [a, b], [b, a])).toEqual([]);
  expect(checkVerdicts(chain, terms, [a, b], [a, { ...b, status: "late" }])).toHaveLength(1);
  expect(checkVerdicts(chain, terms, [a], [a])).toHaveLength(1);
});
