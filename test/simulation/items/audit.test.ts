import { expect, test } from "vitest";
import { checkItems } from "./audit.js";

const added = (ledger: number) => ({ name: "added", ledger, by: "X" });
const stranger = (ledger: number) => ({ name: "claimed", ledger, by: "X" });
const ours = (signedAt: number, ledger: number) => ({ name: "claimed", ledger, by: "O", hash: `${ledger}`, signedAt });

function foundIn(steps, keys = []) {
  const events = steps.map((step) => ({ ...step, contract: "L", subject: 7 }));
  const terms = { operator: "O", signedAt: new Map(events.map(({ hash, signedAt }) => [hash, signedAt])) };
  return checkItems({ chain: { events }, terms }, "L", keys).findings.map(({ kind }) => kind);
}

test.each([
  ["a call for each listing", [added(5), ours(5, 6), added(8), ours(8, 9)], []],
  ["a second listing without one", [added(5), ours(5, 6), added(8)], ["item not called"]],
  ["two for one listing", [added(5), ours(5, 6), ours(6, 7)], ["item called twice"]],
  ["a stranger's claim while ours was in flight", [added(5), stranger(6), ours(5, 7)], []],
  ["one in the ledger on which ours was signed", [added(5), stranger(6), ours(6, 7)], ["stranger's claim repeated"]],
  ["a call for what was never listed", [ours(5, 6)], ["call for no item"]],
])("the checker of items judges %s", (_name, steps, found) => {
  expect(foundIn(steps)).toEqual(found);
});

test("it finds a key that the store has kept", () => {
  expect(foundIn([added(5), ours(5, 6)], ["7"])).toEqual(["item key left"]);
});
