import { expect, test } from "vitest";
import { eventually } from "../../support/daemon.js";
import { recipe } from "../../support/recipes.js";
import { scene, XLM } from "./scene.js";

const page = "docs/watch/monitors.md";
const largeTransfers = recipe(page, "Alert on large transfers");

test("a monitor sends only the large transfers, and a replay sends a range again under the same ids", async () => {
  const { env, start, pay, matches, amounts } = await scene();
  const daemon = await start(largeTransfers.configFile());
  await pay(1_000n * XLM - 1n);
  const { ledger } = await pay(1_000n * XLM);
  await pay(2_000n * XLM);
  await eventually(amounts).toEqual([1_000n * XLM, 2_000n * XLM]);

  const range = { ...env, FIRST: `${ledger - 1}`, LAST: `${ledger}` };
  const [replay, replays] = recipe(page, "Send a range of ledgers again").commands(range);
  await daemon.sidereal(replay);
  await eventually(amounts).toEqual([1_000n * XLM, 2_000n * XLM, 1_000n * XLM]);
  const [first, , again] = matches().map(({ headers }) => headers["webhook-id"]);
  expect(again).toBe(first);
  expect(await daemon.sidereal(replays)).toMatchObject([{ monitor: "large-transfers", matches: 1 }]);
});

test("the matches that a full backlog kept out arrive once their suspension is replayed", async () => {
  const { backend, start, pay, amounts } = await scene();
  const daemon = await start(largeTransfers.configFile("    maxBacklog: 2\n"), { backend: { retryMs: 20 } });
  const sent = [1_000n, 1_001n, 1_002n].map((units) => units * XLM);
  backend.status = 500;
  for (const amount of sent) await pay(amount);
  await daemon.caughtUp();
  backend.status = 200;
  await eventually(amounts).toEqual(sent.slice(0, 2));

  const [suspensions, replay] = recipe(page, "Recover from a full backlog").commands();
  const afterALedger = () => pay(1n).then(() => daemon.sidereal(suspensions));
  await eventually(afterALedger).toMatchObject([{ id: 1, sink: "backend", state: "ended" }]);
  await daemon.sidereal(replay);
  await eventually(amounts).toEqual(sent);
});

test("a monitor is paused, resumed, muted and unmuted from a shell, by the steps that its concerns name", async () => {
  const { start, pay, amounts } = await scene();
  const daemon = await start(largeTransfers.configFile());
  const [pause, resume, mute, unmute] = recipe(page, "Pause or mute a monitor").commands();
  const concerns = () => daemon.items("/v1/concerns?kind=monitor");
  const nextStep = (words: string[]) => ({ hint: `Run \`sidereal ${words.join(" ")}\`.` });
  await daemon.sidereal(pause);
  await pay(1_001n * XLM);
  await daemon.caughtUp();
  expect(await daemon.items("/v1/matches")).toEqual([]);
  await eventually(concerns).toMatchObject([{ message: expect.stringMatching(/migration$/), ...nextStep(resume) }]);
  await daemon.sidereal(resume);
  await eventually(amounts).toEqual([1_001n * XLM]);

  await daemon.sidereal(mute);
  await pay(1_002n * XLM);
  await eventually(() => daemon.items("/v1/matches")).toHaveLength(2);
  await eventually(concerns).toMatchObject([nextStep(unmute)]);
  await daemon.sidereal(unmute);
  await pay(1_003n * XLM);
  await eventually(amounts).toEqual([1_001n * XLM, 1_003n * XLM]);
  await eventually(concerns).toEqual([]);
});
