import { expect, test } from "vitest";
import { emitter } from "../../src/sandbox/index.js";
import { anchoredScene, records } from "../support/anchors.js";
import { refusal } from "../support/api.js";
import { untilConcerns } from "../support/health.js";
import { sc } from "../support/ledgers.js";
import { recipe } from "../support/recipes.js";
import { every } from "../support/workers.js";

/** A worker that was paused for a wrong call, owes a window for each of these pools, and has been corrected. */
async function corrected(pools: number[]) {
  const { sb, contractId, job, start, advance } = await anchoredScene();
  const source = sb.deploy(emitter);
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const paying = (word: string) =>
    job({ id: "rewards", trigger, functionName: "bump", args: [{ expr: `'${word} ' + string(event.args.data)` }] });
  const daemon = await start({ workers: [paying("wrong")] }, { settings: { anchor: false, channels: [] } });
  const succeed = async (...words: string[]) => {
    const result = await daemon.cli(...words);
    expect(result.code, result.stderr).toBe(0);
    return result;
  };
  const windows = async () => (await daemon.items("/v1/windows")).reverse();
  /** Closes ledgers until the windows are in these states. */
  const reaches = async (...states: string[]) => {
    const look = async () => (await windows()).map(({ state }) => state);
    for (let count = 0; count < 20 && String(await look()) !== String(states); count++) await advance();
    await advance(4);
    expect(await look()).toEqual(states);
  };

  await succeed("worker", "pause", "rewards");
  const early = await sb.invoke(sb.createAccount(), contractId, "bump", ["before any window"]);
  await advance();
  for (const pool of pools) await sb.emit(source, [sc.symbol("ping")], sc.u32(pool));
  await advance(2);
  await daemon.edit(paying("right"));
  await reaches(...pools.map(() => "held"));
  await succeed("worker", "resume", "rewards");

  const payByHand = async (pool: number) => {
    const hash = await sb.invoke(sb.createAccount(), contractId, "bump", [`right ${pool}`]);
    await advance();
    return hash;
  };
  return {
    sb,
    contractId,
    advance,
    early,
    daemon,
    succeed,
    windows,
    reaches,
    payByHand,
    ids: (await windows()).map(({ windowId }) => windowId),
    resolve: (...words: string[]) => succeed("claims", "resolve", ...words, "--reason", "checked"),
    calls: async (pool: number) => Number(await sb.view(contractId, "count", [`right ${pool}`])),
  };
}

test("a dropped window accounts for no call, so the one that was paid by hand is not paid again", async () => {
  const { ids, resolve, payByHand, reaches, calls } = await corrected([7, 7]);
  await payByHand(7);
  expect((await resolve(ids[0], "--as", "dropped")).stderr).toBe(`${ids[0]} is dropped.\n`);
  await resolve(ids[1], "--as", "unsettled");
  await reaches("dropped", "settled");
  expect(await calls(7)).toBe(1);
});

test("the recipe for a window that was paid by hand makes the other three calls", async () => {
  const { ids, succeed, payByHand, reaches, calls, windows } = await corrected([7, 7, 7, 7]);
  const TX = await payByHand(7);
  const commands = recipe("docs/fire/windows.md", "Close a window that was paid by hand").commands({
    WINDOW: ids[1],
    TX,
  });
  for (const words of commands) await succeed(...words);
  await reaches("settled", "settled", "settled", "settled");
  expect([await calls(7), (await windows())[1].settlement.txHash]).toEqual([4, TX]);
});

test.each([
  { wasPaid: true, total: 2 },
  { wasPaid: false, total: 1 },
])("a window closed as settled is held if another takes a call that may be its own: %o", async ({ wasPaid, total }) => {
  const { daemon, ids, resolve, succeed, payByHand, reaches, calls } = await corrected([8, 7, 7, 8, 9]);
  const [otherPool, closed, ...released] = ids;
  const hash = await payByHand(7);
  await payByHand(9);
  await resolve(otherPool, closed, "--as", "settled");
  await resolve(...released, "--as", "unsettled");
  await reaches("settled", "held", "settled", "settled", "settled");
  expect([await calls(7), await calls(8), await calls(9)]).toEqual([1, 1, 1]);
  const question = expect.stringContaining(`another window: ${hash} (${released[0]}). `);
  expect(records((await succeed("claims", "list")).stdout)).toMatchObject([{ windowId: closed, problem: question }]);
  expect((await daemon.notices("worker.held")).at(-1)).toMatchObject({ windowId: closed, message: question });

  // Neither of these answers the question.
  const attempt = (...words: string[]) => daemon.cli("claims", "resolve", ...words, "--reason", "checked");
  expect(await attempt(closed, "--as", "settled")).toMatchObject({ code: 2, stderr: expect.stringContaining("--tx") });
  expect(await attempt("--held", "rewards", "--as", "unsettled")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${closed} stays held`),
  });

  await (wasPaid
    ? resolve(closed, "--as", "settled", "--tx", hash.toUpperCase())
    : resolve("--held", "rewards", "--as", "dropped"));
  await reaches("settled", wasPaid ? "settled" : "dropped", "settled", "settled", "settled");
  expect([await calls(7), await calls(8), await calls(9)]).toEqual([total, 1, 1]);
});

test("the API passes a call on when nothing is owed any more, and takes a hash only with settled", async () => {
  const { daemon, ids, resolve, payByHand, reaches, calls } = await corrected([7, 7]);
  const tx = await payByHand(7);
  await resolve(ids[0], "--as", "unsettled");
  await reaches("settled", "held");
  const order = (changes: object) =>
    daemon.post("/v1/workers/rewards/resolve", { windows: [ids[1]], by: "ops", reason: "Paid", ...changes });
  for (const wrong of [
    { as: "dropped", tx },
    { as: "dropped", terms: "original" },
    { as: "settled", tx: "ab" },
  ]) {
    expect((await refusal(order(wrong)))[0]).toBe(422);
    const flags = Object.entries(wrong).flatMap(([name, value]) => [`--${name}`, value]);
    expect(await daemon.cli("claims", "resolve", ids[1], ...flags, "--reason", "Paid")).toMatchObject({ code: 2 });
  }
  await order({ as: "settled", tx });
  await reaches("settled", "settled");
  expect(await calls(7)).toBe(2);
});

test("a wrong hash holds the window and says why, and the right one then makes the count", async () => {
  const { sb, contractId, daemon, advance, ids, resolve, succeed, payByHand, reaches, calls, windows, early } =
    await corrected([7, 7, 7, 9]);
  const [closed, first, second, otherPool] = ids;
  const paid = await payByHand(7);
  const paidOtherPool = await payByHand(9);
  const otherFunction = await sb.invoke(sb.createAccount(), contractId, "tick", []);
  await advance();
  await resolve(first, second, otherPool, "--as", "unsettled");
  await reaches("held", "settled", "settled", "settled");
  const daemonsOwn = (await windows())[2].settlement.txHash;
  for (const [tx, fault] of [
    ["ab".repeat(32), "is not on the chain"],
    [otherFunction, "did not make this window's call"],
    [paidOtherPool, "did not make this window's call"],
    [early, "landed before the window opened"],
    [daemonsOwn, `made the call of ${second}, and no second one`],
  ]) {
    await resolve(closed, "--as", "settled", "--tx", tx);
    await advance(2);
    const problem = expect.stringContaining(`transaction ${tx}, which ${fault}`);
    expect(records((await succeed("claims", "list")).stdout)).toMatchObject([{ windowId: closed, problem }]);
    expect((await daemon.notices("worker.held")).at(-1)).toMatchObject({ windowId: closed, message: problem });
  }
  expect([await calls(7), await calls(9)]).toEqual([2, 1]);
  await resolve(closed, "--as", "settled", "--tx", paid);
  await reaches("settled", "settled", "settled", "settled");
  expect([await calls(7), await calls(9)]).toEqual([3, 1]);
});

test.each(["before", "after"])("one call named for two windows %s the release closes only one", async (order) => {
  const { ids, resolve, payByHand, reaches, calls } = await corrected([7, 7, 7]);
  const tx = await payByHand(7);
  const release = () => resolve(ids[2], "--as", "unsettled");
  if (order === "after") await release().then(() => reaches("held", "held", "settled"));
  await resolve(ids[0], ids[1], "--as", "settled", "--tx", tx);
  if (order === "before") await reaches("settled", "held", "held").then(release);
  await reaches("settled", "held", "settled");
  expect(await calls(7)).toBe(2);
  // It turns out to have been paid by other means.
  await resolve(ids[1], "--as", "settled");
  await reaches("settled", "settled", "settled");
  expect(await calls(7)).toBe(2);
});

test("a worker that ended in an outage longer than the node's history has a concern until its windows are decided", async () => {
  const { sb, job, start, advance } = await anchoredScene({ retention: 20 });
  const workers = [job({ trigger: every(60), activeUntil: sb.latest.sequence + 26 })];
  const options = { settings: { anchor: false, channels: [] } };
  const first = await start({ workers }, options);
  await first.stop();
  await sb.closeLedgers(70);
  const daemon = await start({ workers, store: first.store }, options);
  await advance(3);
  await untilConcerns(daemon, "worker.unknown", "2 windows");
  const ids = records((await daemon.cli("claims", "list")).stdout).map(({ windowId }) => windowId);
  await daemon.cli("claims", "resolve", ...ids, "--as", "unsettled", "--reason", "nobody was paid");
  await advance(6);
  expect(await sb.view(workers[0].targetContractId, "total")).toBe(2);
  await untilConcerns(daemon, "worker.unknown");
});
