import { expect, test } from "vitest";
import { owedWindow } from "../../../test/support/claims.js";
import { kindOf } from "../triggers/kinds.js";
import { Claimer } from "./claimer.js";

/** Offers a worker's two windows, oldest first, to a store in which a rival's claim ends after the first try. */
async function winners(kind) {
  const won = [];
  let tries = 0;
  const claim = async ({ window }) => {
    if (tries++ === 0) return { kind: "lost" };
    won.push(window.args[0]);
    return { kind: "won" };
  };
  const context = { claims: { live: async () => [], claim } };
  const claimer = new Claimer(context, { operator: "G" }, undefined, () => {});
  for (const tip of [10, 11]) {
    await Promise.all(await claimer.survey(tip));
    const owed = ["older", "newer"].filter((name) => !won.includes(name));
    for (const name of owed) {
      await claimer.offer(
        { worker: { id: "job", trigger: { kind, schedule: {} } }, policy: { take: (turn) => turn.claim() } },
        { window: owedWindow(name), serial: kindOf({ kind }).serial },
        { sequence: tip },
        () => {},
      );
    }
  }
  return won;
}

test("a time worker's newer window does not slip in when the older one loses a claim", async () => {
  expect(await winners("time")).toEqual(["older"]);
});

test("an event worker's windows do not wait for one another", async () => {
  expect(await winners("event")).toEqual(["newer", "older"]);
});
