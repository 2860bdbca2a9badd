import { describe, expect, test } from "vitest";
import { readLedgerFile } from "../src/chain/ledger/read-ledger.js";
import { parseAddress } from "../src/chain/xdr/address.js";
import { createDecoder } from "../src/decode/decoder.js";
import { hasCorpus } from "./support/corpus.js";
import { bytesOf, ledgerFiles, passphraseOf } from "./support/corpus-ledgers.js";

describe.skipIf(!hasCorpus)("passing over the ledgers, envelopes and events that lack an address", () => {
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
    // Calls come first and events last.
    const addresses = ["G", "C", "M"].flatMap((letter) => {
      const own = named.filter((each) => each.startsWith(letter));
      return [...own.slice(0, 4), ...own.slice(-8)];
    });

    let [matched, passedOver, narrowed] = [0, 0, 0];
    for (const address of addresses) {
      for (const nested of [false, true]) {
        const subscription = { id: "one", select: { addresses: [address], nested }, includeFailed: true };
        const decoder = await createDecoder([subscription], { networkPassphrase });
        for (const ledger of ledgers) {
          const places = ledger.search!.placesOf(parseAddress(address).payload, 256);
          if (places?.length === 0) passedOver++;
          if (places?.length && ledger.search!.envelopesAt(places).length < ledger.envelopes.length / 10) narrowed++;
          const expected = decoder.decode({ ...ledger, search: undefined, eventsFrom: undefined });
          expect(decoder.decode(ledger)).toEqual(expected);
          matched += expected.matches.length;
        }
      }
    }
    expect(matched).toBeGreaterThan(addresses.length);
    expect(passedOver).toBeGreaterThan(addresses.length / 2);
    expect(narrowed).toBeGreaterThan(addresses.length);
  });
});
