import { describe, expect, test } from "vitest";
import { testFleet } from "../../../test/support/workers.js";

/** Holds a process up the first time that it takes a step, until `resume`. */
function pauseAt(name: string) {
  const pause = { reached: false, resume: () => {} };
  const resumed = new Promise<void>((resolve) => (pause.resume = resolve));
  const step = async (taken: string) => {
    pause.reached ||= taken === name;
    if (pause.reached) await resumed;
  };
  return { pause, step };
}

describe("between reading the chain and signing", () => {
  test.each([
    ["the window's call is not repeated", "mine", [1, 0]],
    ["another call does not hold ours back", "other", [1, 1]],
  ])("if a stranger's call lands, %s", async (_name, text, counts) => {
    const { sb, fleet, contractId, worker, run, windows, noticeTypes } = await testFleet();
    const { pause, step } = pauseAt("after claim");
    await run([worker({ catchUp: "fire-all", functionName: "bump", args: ["mine"] })], { step });
    while (!pause.reached) await fleet.advance();
    await sb.call(sb.createAccount(), contractId, "bump", [text]);
    pause.resume();
    await fleet.advance(2);
    const count = (argument: string) => sb.view(contractId, "count", [argument]);
    expect([await count("mine"), await count("other")]).toEqual(counts);
    expect([await windows(), noticeTypes()]).toMatchObject([[{ state: "settled" }], []]);
  });

  test.each(["before claim", "after claim"])("an edit elsewhere %s stops a call with the old argument", async (at) => {
    const { sb, fleet, key, database, contractId, worker, run, windows } = await testFleet();
    const job = (text: string) => worker({ catchUp: "fire-all", functionName: "bump", args: [text] });
    const { pause, step } = pauseAt(at);
    await run([job("wrong")], { step });
    while (!pause.reached) await fleet.advance();
    await fleet.process({ key, database }).setWorkers([job("right")]);
    pause.resume();
    await fleet.advance(3);
    expect(await sb.view(contractId, "total")).toBe(0);
    expect(await windows()).toMatchObject([{ state: "held" }]);
  });
});
