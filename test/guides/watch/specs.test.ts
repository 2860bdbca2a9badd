import { expect, test } from "vitest";
import { emitter } from "../../../src/sandbox/index.js";
import { blendEvent } from "../../protocols/layouts.js";
import { eventually } from "../../support/daemon.js";
import { sc } from "../../support/ledgers.js";
import { recipe } from "../../support/recipes.js";
import { counter } from "../../support/sandbox.js";
import { printed, recordsIn, scene } from "./scene.js";

const page = "docs/watch/specs.md";

const namesIn = (stdout: string) => recordsIn(stdout).map(({ name }) => name);

test("spec lists a deployed contract's functions and events", async () => {
  const { sandbox, env } = await scene();
  const [words] = recipe(page, "See what a contract declares").commands({ ...env, CONTRACT: sandbox.deploy(counter) });
  expect(namesIn(await printed(words))).toEqual(expect.arrayContaining(["bump", "tick", "bumped"]));
});

test("an undeclared event gets the names that the config gives it, and is filtered by them", async () => {
  const { sandbox, env, start } = await scene();
  env.POOL = sandbox.deploy(emitter);
  const daemon = await start(recipe(page, "Type an event that a contract does not declare").configFile());
  const topics = [sc.symbol("borrow"), sc.address(env.TOKEN), sc.address(env.ACCOUNT)];
  for (const amount of [9_999_999_999n, 10_000_000_000n]) {
    await sandbox.confirm(await sandbox.emit(env.POOL, topics, sc.vec(sc.i128(amount), sc.i128(3n))));
  }
  await daemon.caughtUp();
  const found = (await daemon.items("/v1/matches")).map(({ data }) => data.occurrence.args);
  expect(found).toEqual([{ asset: env.TOKEN, user: env.ACCOUNT, amount: "10000000000", d_tokens: "3" }]);
});

test("a Blend pool's bad debt reaches Slack, and a look-alike's does not", async () => {
  const { sandbox, env, slack, start } = await scene();
  const { commands, configFile } = recipe("docs/watch/protocols.md", "Alert on a Blend pool's bad debt");
  expect(namesIn(await printed(commands()[0]))).toEqual(expect.arrayContaining(["bad_debt", "defaulted_debt"]));
  env.POOL = sandbox.deploy(emitter);
  await start(configFile());
  const { topics, data } = blendEvent("BadDebt");
  for (const id of [sandbox.deploy(emitter), env.POOL]) await sandbox.confirm(await sandbox.emit(id, topics, data));
  const alert = new RegExp(`critical.*bad_debt.*d_tokens.*${env.POOL}`, "s");
  await eventually(() => slack.requests.map(({ json }) => json.text)).toEqual([expect.stringMatching(alert)]);
});
