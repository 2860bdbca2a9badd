import { Operation } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { buildLedger, testPassphrase } from "../../test/support/ledgers.js";
import { readLedger } from "../chain/ledger/read-ledger.js";
import { createDecoder } from "./decoder.js";

test("only a selection of asset events has them derived", async () => {
  // The claimed balance is not in the meta, so deriving fails.
  const operations = [Operation.claimClaimableBalance({ balanceId: "00".repeat(36) })];
  const ledger = readLedger(buildLedger({ version: 1, transactions: [{ operations }] }).bytes, testPassphrase);
  const decode = async (name: string) => {
    const decoder = await createDecoder([{ id: "s", select: { events: [name] } }], {
      networkPassphrase: testPassphrase,
    });
    return decoder.decode(ledger);
  };
  expect(await decode("swap")).toEqual({ matches: [], problems: [] });
  await expect(decode("transfer")).rejects.toMatchObject({ code: "ledger_undecodable" });
});
