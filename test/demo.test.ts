import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "./support/cli.js";
import { tempDir } from "./support/temp-dir.js";

const records = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("the demo tells its story, and an outsider gets the daemon's verdicts from the export alone", async () => {
  const directory = tempDir();
  const demo = await runCli(["demo", "--ledgers", "120", "--ledger-ms", "0", "--export", directory]);
  expect(demo).toMatchObject({ code: 0, stderr: expect.stringMatching(/Dashboard: http:\/\/127\.0\.0\.1:\d+/) });
  const of = (type) => records(demo.stdout).filter((record) => record.type === type);

  expect(new Set(of("match").map(({ monitor }) => monitor))).toEqual(new Set(["large-transfers", "paydays"]));
  const landed = of("submission").filter(({ status }) => status === "submitted");
  expect(new Set(landed.map(({ windowId }) => windowId)).size).toBe(24);
  expect(landed).toHaveLength(24);
  expect(landed.filter(({ subscriptionId }) => subscriptionId)).toHaveLength(2);
  expect(of("score")).toMatchObject([{ score: { status: "scored" }, windows: { fired: 21, late: 1, missed: 2 } }]);

  const lastWords = new Map(of("verdict").map(({ type: _type, ...verdict }) => [verdict.windowId, verdict]));
  const verified = await runCli(["verify", "--config", join(directory, "manifest.yaml"), directory], {
    cwd: tempDir(),
  });
  expect(records(verified.stdout)).toEqual(
    [...lastWords.values()].toSorted((a, b) => a.conditionLedger - b.conditionLedger),
  );
});
