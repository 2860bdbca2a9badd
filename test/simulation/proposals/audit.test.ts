import { expect, test } from "vitest";
import { checkProposals } from "./audit.js";

// Ledger n closes at n seconds. The proposal is due in 10, its deadline is 13, and its grace ends in 15.
const ID = "execute:e:1";
const event = (name: string, ledger: number, by = "X") => ({
  name,
  ledger,
  by,
  order: 0,
  hash: "h",
  contract: "T",
  subject: 7,
});
const run = (ledger: number, by = "O") => event("executed", ledger, by);
const cancel = (ledger: number) => event("canceled", ledger);
const verdict = (status: string, more = {}) => ({
  windowId: ID,
  queuedLedger: 5,
  conditionLedger: 10,
  status,
  ...more,
});
const cancelled = (ledger: number) => ({ reason: "cancelled", cancellation: { ledger, txHash: "h" } });

function foundIn(events, { states = ["owed", "owed"], verified = [], stored = verified } = {}) {
  const ledgers = Array.from({ length: 30 }, (_, sequence) => ({ sequence, closeTime: sequence }));
  const chain = { ledgers, events: [{ ...event("queued", 5), id: "1", data: { eta: 10n } }, ...events] };
  const journal = states.map((state) => ({ windowId: ID, state }));
  const { findings } = checkProposals({ chain, terms: { operator: "O", backstop: "B" } }, "T", {
    stored,
    verified,
    journal,
  });
  return findings.map(({ kind }) => kind);
}

test.each([
  ["one execution", [run(11)], ["owed"], []],
  ["none", [], [], ["proposal not executed"]],
  ["ours and the backstop's", [run(11), run(14, "B")], ["owed", "owed"], ["proposal executed twice"]],
  ["one too early", [run(9)], ["owed"], ["proposal executed early"]],
  ["one that the journal lacks", [run(11)], [], ["execution not journalled"]],
  ["a cancellation in the due ledger", [cancel(10), run(11)], ["owed"], ["cancelled proposal executed"]],
  ["one while the call was in flight", [cancel(11), run(12)], ["owed"], []],
  ["a higher bid after it", [cancel(11)], ["owed", "cancelled"], ["journalled after its cancellation"]],
])("the checker of proposals judges %s", (_name, events, states, found) => {
  expect(foundIn(events, { states }).filter((kind) => !kind.includes("verdict"))).toEqual(found);
});

test.each([
  ["fired", [run(13)], verdict("fired")],
  ["late", [run(14)], verdict("late")],
  ["left to the backstop", [run(15, "B")], verdict("missed", { reason: "settled-by-other" })],
  ["cancelled while pending", [cancel(7)], verdict("not-due", { ...cancelled(7), conditionLedger: 7 })],
  ["cancelled at its deadline", [cancel(13)], verdict("not-due", cancelled(13))],
  ["cancelled within grace", [cancel(14)], verdict("missed", cancelled(14))],
  ["cancelled after grace", [cancel(16)], verdict("missed", { reason: "grace-ended" })],
])("it takes only the right verdict on a proposal that is %s", (_name, events, right) => {
  const wrong = { ...right, status: "unverifiable" };
  expect(foundIn(events, { verified: [right] })).toEqual([]);
  expect(foundIn(events, { verified: [wrong] })).toEqual(["proposal's verdict wrong"]);
  expect(foundIn(events, { verified: [right], stored: [wrong] })).toEqual(["proposal's verdict differs"]);
});
