import { expect, test } from "vitest";
import { anchoredScene, dailyAt, records } from "../../support/anchors.js";
import { storeLocation } from "../../support/database.js";
import { recipe } from "../../support/recipes.js";

const commandOf = (heading: string) => recipe("docs/prove/anchors.md", heading).commands()[0];

test("a lost log shows as foreign, and recovering it fires only the window that was really missed", async () => {
  const { job, start, advance, advanceTo, file, calls } = await anchoredScene();
  const stateOf = async ({ cli }) => records((await cli(...commandOf("Check your own anchors"))).stdout)[0].state;
  const workers = [job({ trigger: dailyAt(1) })];
  const first = await start({ workers });
  await advance(2);
  await advanceTo(1, 4);
  expect([await stateOf(first), await calls()]).toEqual(["anchored", 1]);
  const manifest = file(await first.manifest());
  await first.stop();
  await advanceTo(1, 5);

  const config = { workers, store: await storeLocation() };
  const lost = await start(config);
  await advance(2);
  expect([await stateOf(lost), await calls()]).toEqual(["foreign", 1]);
  await lost.stop();
  const recover = commandOf("Recover a lost log").map((word) => (word === "payroll.yaml" ? manifest : word));
  expect(await lost.cli(...recover)).toMatchObject({ code: 0 });

  const recovered = await start(config);
  await advance(10);
  expect([await stateOf(recovered), await calls()]).toEqual(["anchored", 2]);
  expect(await recovered.statuses()).toEqual(["fired", "missed"]);
});
