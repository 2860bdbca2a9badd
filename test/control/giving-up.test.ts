import { expect, test } from "vitest";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { ContractError, defineContract } from "../../src/sandbox/index.js";
import { NOBODY, simulateCall } from "../../src/submit/simulation/simulate.js";
import { parseWorker, toManifest, workerConfigSchema } from "../../src/workers/definition/worker-schema.js";
import { sc } from "../support/ledgers.js";
import { gate, gateFleet } from "./gate.js";

const giveUpErrors = [208];

async function givenUp(changes = {}) {
  const world = await gateFleet();
  await world.send("set", [208]);
  const daemon = await world.runVerified([world.gated({ giveUpErrors, ...changes })]);
  await world.nextWindow();
  return { ...world, daemon };
}

test("a window is given up with one notice, costs nothing more, and holds up no later one", async () => {
  const { sb, fleet, send, nextWindow, states, noticeTypes, notices, total, target, statuses } = await givenUp();
  expect(await states()).toEqual(["given-up"]);
  const simulations = sb.node.count("simulateTransaction");
  await fleet.advance(4);
  expect(sb.node.count("simulateTransaction")).toBe(simulations);
  await send("set", [0]);
  await nextWindow();
  expect([await states(), await total(target)]).toEqual([["given-up", "settled"], 1]);
  expect(await statuses()).toEqual(["missed grace-ended", "fired"]);
  expect(noticeTypes().filter((type) => type !== "worker.missed")).toEqual(["worker.given_up"]);
  expect(notices("worker.given_up")[0]).toContain("#208): Cancelled");
});

test("the list changes no verdict", async () => {
  const judged = async (changes) =>
    (await (await givenUp(changes)).verdicts()).map(({ status, reason, excused }) => [status, reason, excused?.code]);
  expect(await judged({})).toEqual(await judged({ giveUpErrors: undefined }));
});

test.each([
  ["fire-all", "nobody", 1, 1],
  ["fire-all", "a stranger", 1, 1],
  ["fire-all", "a later window", 1, 2],
  ["fire-once", "nobody", 1, 1],
  ["fire-once", "a stranger", 1, 1],
  ["fire-once", "a later window", 0, 1],
])(
  "a retry under %s, after a call by %s, gives back %i and leaves %i calls",
  async (catchUp, caller, givenBack, calls) => {
    const { fleet, send, nextWindow, controls, total, target } = await givenUp({ catchUp });
    await send("set", [0]);
    if (caller === "a stranger") await send("pass");
    if (caller === "a later window") await nextWindow();
    expect((await controls.retry("job")).retried).toMatchObject({ givenBack, superseded: 1 - givenBack });
    await fleet.advance(3);
    expect(await total(target)).toBe(calls);
  },
);

test("a window that is given back after its ledgers are gone is unknown, and is not fired", async () => {
  const { sb, fleet, gated, run, send, nextWindow, controls, states, total, target } = await gateFleet({
    retention: 12,
  });
  await send("set", [208]);
  await run([gated({ giveUpErrors, activeUntil: sb.latest.sequence + 12 })]);
  await nextWindow();
  await send("set", [0]);
  await send("pass");
  await fleet.advance(15);
  await controls.retry("job");
  await fleet.advance(3);
  expect([await states(), await total(target)]).toEqual([["unknown"], 1]);
});

test("a condition that stays true is tried after each cooldown, with one notice for the day", async () => {
  const { fleet, gated, run, send, states, notices, target } = await gateFleet();
  await send("set", [208]);
  const trigger = { kind: "computation", contractId: target, functionName: "total", when: "result == 0" };
  await run([gated({ giveUpErrors, trigger: { ...trigger, cooldownLedgers: 5 } })]);
  await fleet.advance(10);
  expect([await states(), notices("worker.given_up").length]).toEqual([["given-up", "given-up"], 1]);
});

test("a window that is refused again after a retry is announced again", async () => {
  const { fleet, controls, states, notices, windows } = await givenUp();
  await expect(controls.retry("job", ["job:t:1"])).rejects.toThrow("no window job:t:1");
  await controls.retry("job", [(await windows())[0].windowId]);
  await fleet.advance(3);
  expect([await states(), notices("worker.given_up").length]).toEqual([["given-up"], 2]);
});

test("a backlog that rests is given up with one notice once the refusal changes", async () => {
  const { sb, fleet, gated, run, send, nextWindow, states, notices } = await gateFleet();
  await send("set", [7]);
  await run([gated({ giveUpErrors, activeUntil: sb.latest.sequence + 24 })]);
  await nextWindow();
  await nextWindow(8);
  await send("set", [208]);
  await fleet.advance(15);
  expect(await states()).toEqual(["given-up", "given-up"]);
  expect(notices("worker.given_up")).toEqual([expect.stringContaining("and 1 more")]);
});

test("an after-last schedule counts from the giving up", async () => {
  const { fleet, gated, run, send, states, total, target } = await gateFleet();
  await send("set", [208]);
  await run([gated({ giveUpErrors, trigger: { kind: "time", schedule: { kind: "after-last", everyMs: 60_000 } } })]);
  await fleet.advance(4);
  await send("set", [0]);
  await fleet.advance(6);
  expect([await states(), await total(target)]).toEqual([["given-up"], 0]);
  await fleet.advance(6);
  expect([await states(), await total(target)]).toEqual([["given-up", "settled"], 1]);
});

test("only the target's own error counts, whatever was caught before it", async () => {
  const { sb, gated, run, send, nextWindow, states, target } = await gateFleet();
  const [caught, other] = [sb.deploy(gate), sb.deploy(gate)];
  for (const contract of [caught, other]) await send("set", [208], contract);
  await run(["via", "despite"].map((name) => gated({ id: name, functionName: name, args: [other], giveUpErrors })));
  await nextWindow();
  expect([await states("via"), await states("despite")]).toEqual([["owed"], ["given-up"]]);

  const encodedArgs = [caught, other].map((id) => sc.address(id).toXdr()).map((bytes) => Buffer.from(bytes));
  const call = { source: NOBODY, contractId: target, functionName: "relay" };
  const client = new SorobanRpcClient({ url: sb.url });
  const refusal = await simulateCall(client, {
    ...call,
    encodedArgs: encodedArgs.map((arg) => arg.toString("base64")),
  });
  expect(refusal).toMatchObject({ code: 208, raisedBy: other });
});

test("nothing is given up on the word of a node that does not say who refused", async () => {
  const { sb, gated, run, send, nextWindow, states, notices } = await gateFleet();
  const fetch = async (url, init) => {
    const answer = await (await sb.node.fetch(url, init)).json();
    if (JSON.parse(init.body).method === "simulateTransaction") delete answer.result.events;
    return Response.json(answer);
  };
  await send("set", [208]);
  await run([gated({ giveUpErrors })], { node: { url: sb.node.url, fetch } });
  await nextWindow();
  expect(await states()).toEqual(["owed"]);
  expect(notices("worker.rejected")).toEqual([expect.stringContaining("does not say which contract")]);
});

test("a backstop with a store of its own takes the list from the manifest", async () => {
  const { sb, fleet, gated, run, send, nextWindow, notices, total, target } = await gateFleet();
  await send("set", [208]);
  const { registered, stop } = await run([gated({ giveUpErrors, activeUntil: sb.latest.sequence + 12 })]);
  await stop();
  const backstop = fleet.process({ key: sb.createAccount(), database: await fleet.database() });
  const subscription = { subscriptionId: "cover", workerId: "job", tier: "time-insensitive", graceLedgers: 2 };
  await backstop.setWorkers([toManifest(registered[0].worker, registered[0].revisions)], [subscription]);
  fleet.start(backstop.runner);
  await nextWindow(9);
  await send("set", [0]);
  await fleet.advance(14);
  expect([notices("worker.given_up").length, await total(target)]).toEqual([1, 0]);
});

test("a code in both lists is refused", async () => {
  const worker = (await gateFleet()).gated({ notDueErrors: [3, 208], giveUpErrors });
  expect(() => parseWorker(worker)).toThrow("giveUpErrors has 208, and so has notDueErrors");
  expect(workerConfigSchema.safeParse({ ...worker, notDueErrors: [3] }).success).toBe(true);
});

test("a retry leaves an item given up whose key has had a later call, even with other arguments", async () => {
  const { sb, fleet, job, run, send, controls, states } = await gateFleet();
  const claim = (env, item) => {
    if (!env.get("open")) throw new ContractError(208);
    env.set("paid", [...(env.get<number[]>("paid") ?? []), item]);
  };
  const list = sb.deploy(
    defineContract({
      functions: {
        put: { inputs: { items: { vec: "u32" } }, run: (env, items) => env.set("items", items) },
        open: { run: (env) => env.set("open", true) },
        items: { output: { vec: "u32" }, run: (env) => env.get("items") ?? [] },
        paid: { output: { vec: "u32" }, run: (env) => env.get("paid") ?? [] },
        claim: { inputs: { item: "u32" }, run: claim },
      },
    }),
  );
  const put = async (...items) => {
    await send("put", [items], list);
    await fleet.advance(3);
  };
  await fleet.advance();
  const trigger = { kind: "computation", contractId: list, functionName: "items", forEach: "result", key: "item / 10" };
  await run([job({ trigger, targetContractId: list, functionName: "claim", args: [{ expr: "item" }], giveUpErrors })]);
  await put(10, 20);
  await send("open", [], list);
  await put(20);
  await put(11, 20);
  expect((await controls.retry("job")).retried).toMatchObject({ givenBack: 1, superseded: 1 });
  await fleet.advance(4);
  expect([await sb.view(list, "paid", []), await states()]).toEqual([
    [11, 20],
    ["given-up", "settled", "settled"],
  ]);
});
