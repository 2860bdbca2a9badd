import { expect, test } from "vitest";
import { assertImplementedTrigger, kindOf, triggerSchema } from "./kinds.js";

const names = triggerSchema.options.map((schema) => schema.shape.kind.value);

test.each(names)("a trigger of kind %s opens its windows in exactly one way", (kind) => {
  const entry = kindOf({ kind });
  expect(["nextDue", "subscription", "poller"].filter((way) => way in entry)).toHaveLength(1);
  expect("dueIn" in entry).toBe("nextDue" in entry);
  // Nothing on the chain shows what a poll has read.
  expect(entry.verifiable).toBe(!("poller" in entry));
});

test("no two kinds can give a window the same id", () => {
  const cause = { ledger: { sequence: 7, closeTime: 7 }, dueMs: 7, event: { id: "7" } };
  expect(new Set(names.map((kind) => kindOf({ kind }).windowKey(cause))).size).toBe(names.length);
});

test.each(["webhook", "constructor", "Time"])("%s is no kind of trigger, and the hint lists those that are", (kind) => {
  expect(() => assertImplementedTrigger({ kind })).toThrow(
    expect.objectContaining({ code: "trigger_not_implemented", hint: "The kinds are time, event and computation." }),
  );
});
