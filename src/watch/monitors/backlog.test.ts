import { expect, test } from "vitest";
import { transfer } from "../../../test/support/alerts.js";
import { admit } from "./backlog.js";

const routing = () => ({ notify: ["dead", "live"], maxBacklog: 10 });
const matches = (...ledgers) => ledgers.map((ledger) => ({ subscriptionId: "m", occurrence: transfer(ledger) }));
const backlog = (pending, dead = 0) => [{ stream: "m", sink: "dead", pending, dead }];
const suspension = { monitor: "m", sink: "dead", network: "n", fromLedger: 6, toLedger: 7, state: "suspended" };

test("a full lane is suspended from the next whole ledger, and the other sink carries on", () => {
  const { accepted, changed } = admit("n", matches(5, 5, 6, 7), routing, backlog(4, 5), []);
  expect(accepted.map(({ sinks }) => sinks)).toEqual([["dead", "live"], ["dead", "live"], ["live"], ["live"]]);
  expect(changed).toEqual([suspension]);
});

test("a suspension grows until half of the backlog has gone", () => {
  expect(admit("n", matches(9), routing, backlog(6), [suspension]).changed).toEqual([{ ...suspension, toLedger: 9 }]);
  const { accepted, changed } = admit("n", matches(9), routing, backlog(5), [suspension]);
  expect(changed).toEqual([{ ...suspension, state: "ended" }]);
  expect(accepted[0].sinks).toEqual(["dead", "live"]);
});

test("nothing is stored for a monitor whose every sink is suspended", () => {
  expect(admit("n", matches(5), () => ({ notify: ["dead"], maxBacklog: 10 }), backlog(10), []).accepted).toEqual([]);
});
