import { describe, expect, test } from "vitest";
import { readLedgerFile } from "../src/chain/ledger/read-ledger.js";
import { createDecoder } from "../src/decode/decoder.js";
import { hasCorpus } from "./support/corpus.js";
import { bytesOf, ledgerFiles, passphraseOf } from "./support/corpus-ledgers.js";

describe.skipIf(!hasCorpus)("passing over the ledgers and events that lack an address", () => {
  test("loses no match and no problem", async () => {
    const files = ledgerFiles.filter(({ file }) => file.startsWith("galexie-pubnet/")).slice(0, 2);
    const networkPassphrase = passphraseOf(files[0]);
    const ledgers = (await Promise.all(files.map(bytesOf))).flatMap((bytes) =>
      readLedgerFile(bytes, networkPassphrase),
    );
    const everything = await createDecoder([{ id: "all" }], { networkPassphrase });
    const printed = JSON.stringify(everything.decode(ledgers[0]), (_, value) =>
      typeof value === "bigint" ? 0 : value,
    );
    const named = [...new Set(printed.match(/\b[GCM][A-Z2-7]{55,68}\b/g))];
    const addresses = ["G", "C", "M"].flatMap((letter) => named.filter((each) => each.startsWith(letter)).slice(-8));

    let [matched, passedOver] = [0, 0];
    for (const address of addresses) {
      for (const nested of [false, true]) {
        const subscription = { id: "one", select: { addresses: [address], nested }, includeFailed: true };
        const decoder = await createDecoder([subscription], { networkPassphrase });
        for (const ledger of ledgers) {
          const lacks = (payload: Buffer) => ledger.lacks!(payload) && ++passedOver > 0;
          const expected = decoder.decode({ ...ledger, lacks: undefined, eventsFrom: undefined });
          expect(decoder.decode({ ...ledger, lacks })).toEqual(expected);
          matched += expected.matches.length;
        }
      }
    }
    expect(matched).toBeGreaterThan(addresses.length);
    expect(passedOver).toBeGreaterThan(addresses.length);
  });
});
