import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { runCli, startCli } from "./support/cli.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { eventually, localNetwork, testDaemon } from "./support/daemon.js";
import { MUXED_CONTRACT } from "./support/muxed-contract.js";
import { testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";

const folder = corpusPath("protocol-30/ledgers");
const [FIRST, LAST] = [63_092_982, 63_092_984];
const range = ["--from", `${FIRST}`, "--to", `${LAST}`, "--include-failed"];
const lines = (text) => text.trim().split("\n");
const scan = async (...source) => lines((await runCli(["scan", ...source, ...range])).stdout);

/** What the same ledgers gave as they were recorded, with the one value that the copies have changed. */
async function originals() {
  const recorded = await scan(corpusPath("galexie-pubnet"));
  expect(recorded.length).toBeGreaterThan(3000);
  const index = recorded.findIndex((line) => line.startsWith('{"id":"0270982298593054720-0000000002"'));
  const deposit = JSON.parse(recorded[index]);
  return recorded.with(index, JSON.stringify({ ...deposit, args: { ...deposit.args, data: MUXED_CONTRACT.muxed } }));
}

describe.skipIf(!hasCorpus)("mainnet ledgers with protocol 30's headers", () => {
  test("scan to what the originals give, directly and through a node that replays them", async () => {
    const expected = await originals();
    expect(await scan(folder)).toEqual(expected);
    const [url] = await startCli(["sandbox", "--port", "0", "--replay", folder]).waitFor(/http:\S+/);
    expect(await scan("--rpc", url)).toEqual(expected);
  });

  test("give a daemon the same from its archive", async () => {
    const sandbox = await testSandbox({ replay: [folder], retention: 2 });
    await sandbox.closeLedgers(2);
    const path = `${tempDir()}/matches.jsonl`;
    await testDaemon(sandbox, {
      networks: localNetwork(sandbox, { archive: folder, startLedger: FIRST }),
      sinks: { file: { type: "file", path } },
      monitors: [{ id: "all", network: "local", includeFailed: true, notify: ["file"] }],
    });
    const expected = await originals();
    await eventually(() => lines(readFileSync(path, "utf8")).length).toBe(expected.length);
    const delivered = lines(readFileSync(path, "utf8")).map((line) => JSON.stringify(JSON.parse(line).data.occurrence));
    expect(delivered).toEqual(expected);
  });

  test("a spec with names longer than 60 bytes loads", async () => {
    const { stdout } = await runCli(["spec", corpusPath("protocol-30/long-names.spec.xdr")]);
    expect(lines(stdout).map((line) => JSON.parse(line))).toMatchObject([
      { kind: "event", signature: expect.stringMatching(/^lending_pool::events::ReserveConfigurationQueued:/) },
      { kind: "struct", name: "lending_pool::storage::reserves::configuration::ReserveConfiguration" },
    ]);
  });
});
