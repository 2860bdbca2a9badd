import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { Networks } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { openExport } from "../src/chain/exports/open-export.js";
import { createDecoder } from "../src/decode/decoder.js";
import { scan } from "../src/watch/scan/scan.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { muxed } from "./support/ledgers.js";

const paths = [corpusPath("galexie-pubnet")];

async function collect(options) {
  const found = [];
  for await (const occurrence of scan({ paths, ...options })) found.push(occurrence);
  return found;
}

/** What Stellar's own token transfer processor found in the export's ledgers. */
function movements() {
  const folder = corpusPath("expected", "token-transfers");
  const files = readdirSync(folder).filter((name) => name.startsWith("63092"));
  const lines = files.flatMap((name) =>
    gunzipSync(readFileSync(`${folder}/${name}`))
      .toString()
      .trim()
      .split("\n"),
  );
  return lines.map((line) => JSON.parse(line));
}

/** Runs a subscription for each address, and gives the events that each was told of. */
async function eventsOf(addresses: string[]) {
  const subscriptions = addresses.map((id) => ({ id, select: { addresses: [id] } }));
  const decoder = await createDecoder(subscriptions, { networkPassphrase: Networks.PUBLIC });
  const reader = await openExport(paths);
  const found = new Set<string>();
  for (const span of await reader.spans()) {
    for await (const ledger of reader.ledgers(span)) {
      for (const { subscriptionId, occurrence } of decoder.decode(ledger).matches) {
        if (occurrence.kind === "event") found.add(`${subscriptionId} ${occurrence.tx.hash} ${occurrence.name}`);
      }
    }
  }
  return found;
}

describe.skipIf(!hasCorpus)("on mainnet", () => {
  test("every account that moved funds or paid a fee is told of each time it did", async () => {
    const expected = movements().flatMap(({ from, to, txHash, type }) =>
      [from, to].filter((party) => party?.startsWith("G")).map((account) => ({ account, txHash, type })),
    );
    const movers = new Set(expected.filter(({ type }) => type !== "fee").map(({ account }) => account));
    expect(movers.size).toBeGreaterThanOrEqual(493);
    const found = await eventsOf([...new Set(expected.map(({ account }) => account))]);
    expect(expected.filter(({ account, txHash, type }) => !found.has(`${account} ${txHash} ${type}`))).toEqual([]);
  });

  test("an M address is told of the deposits with its id, and of no other id's", async () => {
    const deposits = movements().filter(({ to, muxed }) => to?.startsWith("G") && muxed?.type === "id");
    expect(deposits.length).toBeGreaterThan(0);
    const told = (offset: bigint) =>
      deposits.map(
        ({ to, muxed: { value }, txHash, type }) => `${muxed(to, BigInt(value) ^ offset)} ${txHash} ${type}`,
      );
    const [right, wrong] = [told(0n), told(1n << 63n)];
    const found = await eventsOf([...new Set([...right, ...wrong].map((line) => line.split(" ")[0]))]);
    expect(found).toEqual(new Set(right));
  });

  test("swap finds a Soroswap pair's swap, and its spec hides nothing", async () => {
    const addresses = ["CAM7DY53G63XA4AJRS24Z6VFYAFSSF76C3RZ45BE5YU3FQS5255OOABP"];
    const specs = [corpusPath("specs", "soroswap-pair.spec.xdr")];
    const all = await collect({ addresses });
    expect(all.map(({ args }) => args.topics)).toEqual([
      ["SoroswapPair", "sync"],
      ["SoroswapPair", "swap"],
    ]);
    expect(await collect({ addresses, specs })).toEqual(all);
    expect(await collect({ addresses, events: ["swap"] })).toEqual([all[1]]);
    expect(await collect({ addresses, specs, events: ["swap"] })).toEqual([all[1]]);
  });
});
