import { expect, test } from "vitest";
import { folderOf, plainLedger, range, storeObjects } from "../../../test/support/exports.js";
import { testPassphrase } from "../../../test/support/ledgers.js";
import { testSandbox } from "../../../test/support/sandbox.js";
import { openLedgerInput } from "./ledger-input.js";

const store = (from, to) => folderOf(storeObjects(range(from, to).map(plainLedger)));

test("a range defaults to all of an export", async () => {
  expect(await openLedgerInput([store(20, 24)], { from: 21 })).toMatchObject({
    networkPassphrase: testPassphrase,
    span: { from: 21, to: 24 },
  });
});

test("an export reaches back behind a node", async () => {
  const { url } = await testSandbox({ replay: [store(23, 26)] });
  const { history, span } = await openLedgerInput([store(20, 24)], { rpc: [url] });
  const read = [];
  for await (const { sequence } of history.ledgers(span)) read.push(sequence);
  expect(read).toEqual(range(20, 26));
});
