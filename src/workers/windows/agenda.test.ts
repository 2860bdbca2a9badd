import fc from "fast-check";
import { expect, test } from "vitest";
import { NEVER } from "../../chain/rpc/tip/doze.js";
import { Agenda } from "./agenda.js";

const tip = (sequence) => ({ sequence, closeTime: sequence * 5 });

test("gives exactly the workers whose ledger or time has come, however their wakes change", () => {
  const ledger = fc.oneof(fc.nat(40), fc.constant(Infinity));
  const wake = fc.record({ ledger, timeMs: ledger.map((at) => at * 5000) });
  const changes = fc.array(fc.array(fc.tuple(fc.nat(5), wake), { maxLength: 3 }), { minLength: 30, maxLength: 30 });
  const property = fc.property(changes, (byLedger) => {
    const workers = Array.from({ length: 6 }, (_, index) => ({ id: String(index), wake: NEVER }));
    const agenda = new Agenda(new Map(workers.map((worker) => [worker.id, worker])));
    for (const [sequence, changed] of byLedger.entries()) {
      for (const [index, next] of changed) {
        workers[index].wake = next;
        agenda.update(String(index));
      }
      const expected = workers.filter(({ wake }) => Math.min(wake.ledger, wake.timeMs / 5000) <= sequence);
      expect(new Set(agenda.due(tip(sequence)))).toEqual(new Set(expected));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a worker that is not due is not looked at until one of them is", () => {
  let looks = 0;
  const sleeper = {
    get wake() {
      looks++;
      return { ...NEVER, ledger: 100 };
    },
  };
  const agenda = new Agenda(new Map([["sleeper", sleeper]]));
  agenda.due(tip(1));
  looks = 0;
  for (let sequence = 2; sequence < 100; sequence++) agenda.due(tip(sequence));
  expect([looks, agenda.due(tip(100)).length]).toEqual([0, 1]);
});
