import { expect, test } from "vitest";
import { anchoredScene, records } from "../../support/anchors.js";
import { runHere } from "../../support/cli.js";
import { recipe } from "../../support/recipes.js";

const section = (heading: string) => recipe("docs/prove/verification.md", heading);

test("an outsider with the published manifest finds an operator's miss, and scores it", async () => {
  const { sb, job, start, advance, advanceTo, file } = await anchoredScene();
  const daemon = await start({ workers: [job()] });
  await advance(2);
  const [publish] = section("Publish a manifest").commands();
  const { stdout: manifest } = await daemon.cli(...publish);
  expect(manifest).not.toContain(sb.url);
  const path = file(manifest);
  const asOutsider = (heading: string) => {
    const [words] = section(heading).commands({ RPC_URL: sb.url });
    return runHere(words.map((word) => (word === "payroll.yaml" ? path : word)));
  };

  for (let day = 0; day < 2; day++) await advanceTo(0, 4);
  expect(await asOutsider("Check an operator")).toMatchObject({ code: 0 });
  await daemon.stop();
  await advanceTo(0, 5);

  const checked = await asOutsider("Check an operator");
  const verdicts = records(checked.stdout);
  expect([checked.code, ...verdicts.map(({ status }) => status)]).toEqual([3, "fired", "fired", "missed"]);
  const shown = JSON.parse(section("Read a verdict").blocks("json")[0]);
  expect(Object.keys(verdicts[0])).toEqual(expect.arrayContaining(Object.keys(shown)));

  // With a half-life of 7 days the successes weigh 0.820 and 0.906 beside the miss's 1: 700 × 1.726 / 2.726 + 300.
  const scored = await asOutsider("Score an operator");
  expect(records(scored.stdout)).toMatchObject([{ score: 743, basis: "anchored" }]);
});
