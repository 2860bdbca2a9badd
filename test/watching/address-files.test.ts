import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scan } from "../../src/watch/scan/scan.js";
import { runCli } from "../support/cli.js";
import { corpusPath, hasCorpus } from "../support/corpus.js";
import { tempDir } from "../support/temp-dir.js";
import { manyAddresses } from "./stage.js";

async function idsOf(options) {
  const ids = [];
  for await (const { id } of scan({ paths: [corpusPath("galexie-pubnet")], ...options })) ids.push(id);
  return ids;
}

function fileOf(addresses) {
  const path = join(tempDir(), "customers.csv");
  writeFileSync(path, ["Address", ...addresses].join("\r\n"));
  return `@${path}`;
}

describe.skipIf(!hasCorpus)("on mainnet ledgers", () => {
  test("among many addresses, those that occur select what they do alone, from a file or a program", async () => {
    const parties = new Set();
    for await (const { args } of scan({ paths: [corpusPath("galexie-pubnet")], payments: true })) parties.add(args.to);
    const some = [...parties].filter((address) => /^[GC]/.test(address)).slice(0, 300);
    expect(some.filter((address) => address.startsWith("C")).length).toBeGreaterThan(1);
    const many = [...manyAddresses(20_000), ...some];
    for (const { selector, flags } of [
      { selector: { payments: true, direction: "in" }, flags: ["--payments", "--direction", "in", "--threads", "2"] },
      { selector: {}, flags: [] },
    ]) {
      const alone = await idsOf({ ...selector, addresses: some });
      expect(alone.length).toBeGreaterThan(300);
      expect(await idsOf({ ...selector, addresses: many })).toEqual(alone);
      const { stdout } = await runCli(["scan", corpusPath("galexie-pubnet"), ...flags, "--address", fileOf(many)]);
      expect(
        stdout
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line).id),
      ).toEqual(alone);
    }
  });

  test("a file with a mistake is refused with its line", async () => {
    const result = await runCli([
      "scan",
      corpusPath("galexie-pubnet"),
      "--address",
      fileOf([...manyAddresses(2), "oops"]),
    ]);
    expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("customers.csv, line 4") });
  });
});
