import fc from "fast-check";
import { expect, test } from "vitest";
import { hashOf } from "../../workers/definition/revision.js";
import { changesFor, lengthsByHash, newestHash, replay, withWorkers } from "./log.js";

const EMPTY = { passphrase: "Test", operator: "GA", entries: [] };

test("the hashes are those that the manual describes", () => {
  const revisions = [{ hash: "9f", activeFrom: 5, operator: "GA" }];
  const log = withWorkers(EMPTY, [{ workerId: "pay", revisions }]);
  const previous = "1fc9f891fde1acc2eaf92a4160e8968dcd0e50e3d4b74082427ff665604f08c0";
  expect(log.entries).toEqual([{ type: "revision", worker: "pay", revision: "9f", from: 5, previous }]);
  expect(newestHash(log)).toBe("b7957a8874f402395a6cea2a994e28b64454cb1b70f2fe73a1594795504537e2");
});

/** Up to four revisions in a row, of which only the last may be open. A hash stands for its start, as a real one does. */
const revisionLists = fc
  .tuple(fc.array(fc.record({ gap: fc.nat(1), length: fc.nat(2), terms: fc.nat(1) }), { maxLength: 4 }), fc.boolean())
  .map(([steps, isOpen]) => {
    let last = 0;
    return steps.map(({ gap, length, terms }, index) => {
      const activeFrom = last + 1 + gap;
      last = activeFrom + length;
      const activeUntil = isOpen && index === steps.length - 1 ? undefined : last;
      return { hash: hashOf([activeFrom, terms]), activeFrom, activeUntil, operator: "GA" };
    });
  });

test("however a worker's revisions change, the log only grows, and replays to the newest", () => {
  const holds = (states) => {
    let log = EMPTY;
    for (const revisions of states) {
      const next = withWorkers(log, [{ workerId: "pay", revisions }]);
      expect(next.entries.slice(0, log.entries.length)).toEqual(log.entries);
      expect(replay(next).get("pay")?.revisions ?? []).toEqual(
        revisions.map(({ operator: _operator, ...range }) => range),
      );
      expect([changesFor(next, [{ workerId: "pay", revisions }]), lengthsByHash(next).size]).toEqual([
        [],
        next.entries.length,
      ]);
      log = next;
    }
  };
  fc.assert(fc.property(fc.array(revisionLists, { maxLength: 5 }), holds), { seed: 1, numRuns: 500 });
});
