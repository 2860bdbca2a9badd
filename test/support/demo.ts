import { join } from "node:path";
import { expect } from "vitest";
import { openExport } from "../../src/chain/exports/open-export.js";
import { runCli } from "./cli.js";
import { tempDir } from "./temp-dir.js";

export const records = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The destinations of the calls of `transfer` in an export that are W addresses, and the protocols of its ledgers. */
export async function trafficIn(directory: string) {
  const calls = records((await runCli(["scan", directory, "--function", "transfer"])).stdout);
  const reader = await openExport([directory]);
  const protocols = new Set();
  for await (const ledger of reader.ledgers((await reader.spans())[0])) protocols.add(ledger.protocolVersion);
  return { protocols: [...protocols], muxed: calls.map(({ args }) => args.to).filter((to) => to.startsWith("W")) };
}

/** Runs the whole demo, and checks its story and that an outsider gets the daemon's verdicts from the export alone. */
export async function expectWholeDemo(host: string) {
  const directory = tempDir();
  const demo = await runCli(["demo", "--host", host, "--ledgers", "120", "--ledger-ms", "0", "--export", directory]);
  expect(demo).toMatchObject({ code: 0, stderr: expect.stringMatching(/Dashboard: http:\/\/127\.0\.0\.1:\d+/) });
  const of = (type) => records(demo.stdout).filter((record) => record.type === type);

  expect(new Set(of("match").map(({ monitor }) => monitor))).toEqual(new Set(["large-transfers", "paydays"]));
  const landed = of("submission").filter(({ status }) => status === "submitted");
  expect(new Set(landed.map(({ windowId }) => windowId)).size).toBe(24);
  expect(landed).toHaveLength(24);
  expect(landed.filter(({ subscriptionId }) => subscriptionId)).toHaveLength(2);
  const coverage = { ledgers: 120, anchored: 120 };
  expect(of("score")).toMatchObject([
    { score: { status: "scored" }, windows: { fired: 21, late: 1, missed: 2 }, basis: "anchored", coverage },
  ]);

  const lastWords = new Map(
    of("verdict").map(({ type: _type, ...verdict }) => [
      verdict.windowId,
      { ...verdict, basis: "anchored-so-far", coverage },
    ]),
  );
  const verified = await runCli(["verify", "--manifest", join(directory, "manifest.yaml"), directory], {
    cwd: tempDir(),
  });
  expect(records(verified.stdout)).toEqual(
    [...lastWords.values()].toSorted((a, b) => a.conditionLedger - b.conditionLedger),
  );

  const { protocols, muxed } = await trafficIn(directory);
  expect([protocols, new Set(muxed).size]).toEqual([[30], 17]);
}
