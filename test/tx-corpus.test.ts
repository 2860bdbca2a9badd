import { deepStrictEqual } from "node:assert";
import { Networks } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { findTransaction } from "../src/app/cli/tx/find-transaction.js";
import { transactionRecord } from "../src/app/cli/tx/transaction-record.js";
import { readLedgerFile } from "../src/chain/ledger/read-ledger.js";
import { SorobanRpcClient } from "../src/chain/rpc/client.js";
import { scan } from "../src/watch/scan/scan.js";
import { runHere } from "./support/cli.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { bytesOf, ledgerFiles, sdkLedgers } from "./support/corpus-ledgers.js";
import { openLedger } from "./support/oracle.js";
import { testSandbox } from "./support/sandbox.js";

const networkPassphrase = Networks.PUBLIC;
const USDC = "USDC:GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN";
const BLEND_POOL = "CAJJZSGMMM3PD7N33TAPHGBUGTB43OC73HVIK2L2G6BNGGGYOSSYBXBD";
const PHOENIX_POOL = "CBHCRSVX3ZZ7EGTSYMKPEFGZNWRVCSESQR3UABET4MIW52N4EVU6BIZX";

const fileOf = (sequence) => ledgerFiles.find(({ file }) => file.includes("pubnet") && file.includes(`-${sequence}.`));

async function pageOf(hash, ...flags) {
  const { code, stdout, stderr } = await runHere([
    "tx",
    hash,
    corpusPath("galexie-pubnet"),
    "--format",
    "table",
    ...flags,
  ]);
  expect([code, stderr]).toEqual([0, ""]);
  return stdout;
}

describe.skipIf(!hasCorpus)("on mainnet", () => {
  // The last two recorded no asset events, so theirs are derived.
  test.each([63092982, 53312000, 36154623])(
    "each transaction of ledger %i has the SDK's outcome and a scan's occurrences, from an export and from a node",
    async (sequence) => {
      const entry = fileOf(sequence);
      const [paths, bytes] = [[corpusPath(entry.file)], await bytesOf(entry)];
      const scanned = [];
      for (const options of [{ includeFailed: true }, { payments: true }]) {
        for await (const occurrence of scan({ paths, network: "mainnet", ...options })) scanned.push(occurrence);
      }
      const { url, node } = await testSandbox({ replay: paths, networkPassphrase });
      const source = { client: new SorobanRpcClient({ url, fetch: node.fetch }), networkPassphrase };
      const [slice] = readLedgerFile(bytes, networkPassphrase);
      const { transactions } = openLedger(sdkLedgers(entry.file, bytes)[0], networkPassphrase);
      const specs = { specs: [], contractSpecs: new Map() };
      expect(transactions.length).toBeGreaterThan(50);

      for (const [index, { hash, result, envelope }] of transactions.entries()) {
        const record = await transactionRecord(
          { transaction: slice.transactions[index], slice, networkPassphrase },
          specs,
        );
        const status = /Success$/.test(result.result.type) ? "SUCCESS" : "FAILED";
        expect(record).toMatchObject({ hash, status, feeCharged: result.feeCharged });
        const signed = envelope.value.tx.innerTx?.value ?? envelope.value;
        expect(record.operations).toHaveLength(signed.tx.operations.length);

        const own = (...kinds) =>
          scanned.filter(({ kind, tx }) => tx.hash === hash && tx.status && kinds.includes(kind));
        deepStrictEqual(
          [record.operations, record.payments, record.events],
          [own("operation", "function_call"), own("payment"), own("event")],
        );
        const found = await findTransaction(record.innerHash ?? hash, source, {});
        deepStrictEqual(await transactionRecord(found, specs), record);
      }
    },
  );

  test("a Blend submit is shown within the calls that made it, typed by the specs given", async () => {
    const specs = ["--spec", corpusPath("specs/blend-v2-pool.spec.xdr"), "--spec", "blend"];
    const page = await pageOf("be3afa2a1b742d9644f1256d3a069a2c57ea14ce91c92326252f726ef965b4ce", ...specs);
    expect(page).toMatch(new RegExp(`\n  deposit .*\n  └─ deposit .*\n     └─ submit  ${BLEND_POOL}\n`, "s"));
    expect(page).toMatch(
      /requests: \[\{address: C\w+, amount: 130000000, request_type: 0\}\]\n.*returned +\{collateral/,
    );
    expect(page).toContain(`5. supply  ${BLEND_POOL}\n`);
    expect(page).toContain(`Payments\n  1. 13 ${USDC}\n`);
  });

  test("a failed call names its error and the pool that raised it, and marks what was undone", async () => {
    const spec = corpusPath("specs/phoenix-pool-167ab414.spec.xdr");
    const page = await pageOf("7126bac8109ef59c8655efc836cec155e6baf10062b3c8f697a8af6abdead42d", "--spec", spec);
    const error = "SwapMinReceivedBiggerThanReturn (contract error 320)";
    expect(page).toContain(`status      FAILED\n  error       ${error}\n  raised by   ${PHOENIX_POOL}\n`);
    expect(page).toMatch(/├─ balance {2}C\w+ {2}ROLLED BACK\n/);
    expect(page).toContain(`└─ swap  ${PHOENIX_POOL}  FAILED: ${error}\n`);
  });

  test("a path payment is one payment, with what it cost", async () => {
    const page = await pageOf("ff088d9063d2466cb4b0f0bbe8e8796a54ebb4366085d6fd1e7a23df9a12ef04");
    expect(page).toContain("Payments\n  1. 6,898.4742201 XLM\n");
    expect(page).toContain(`via         path_payment\n     sent        1,598.8471719 ${USDC}\n\nEvents`);
  });

  test("a failed batch of payments shows which one failed, and that none arrived", async () => {
    const page = await pageOf("0cb0a35e1607b3737f9ca7561b1b97c6ec13b95420b3aa2b7b2bd08acef1224e");
    const entry = fileOf(63092982);
    const { result } = openLedger(sdkLedgers(entry.file, await bytesOf(entry))[0], networkPassphrase).transactions[204];
    const marks = { paymentSuccess: "ROLLED BACK", paymentNoTrust: "FAILED: no_trust" };
    const expected = result.result.results.map(
      ({ value }, index) => `${index + 1}. Payment  ${marks[value.value.type]}`,
    );
    expect(page.match(/\d+\. Payment .*/g)).toEqual(expected);
    expect(page).toContain("error       no_trust (payment error -6)\n");
    expect(page).toMatch(/Payments\n {2}None: a failed transaction moves nothing but its fee.\n$/);
  });

  test("a fee bump is found by either hash, and shows who paid the fee", async () => {
    const outer = "7861c473205a4227f107d471902646e4323776eb6d3f16c35cdbf20d41ebdaa9";
    const inner = "0ba21acce204bdcf21cd9f65d9af3df369582df30104cd3b66186a5e51633186";
    const page = await pageOf(inner);
    expect(page).toBe(await pageOf(outer));
    expect(page).toContain(`Transaction ${outer}\n`);
    expect(page).toContain(`GAUA7XL5K54CC2DDGP77FJ2YBHRJLT36CPZDXWPM6MP7MANOGG77PNJU (fee bump)
  fee         0.00002 XLM
  inner hash  ${inner}`);
  });
});
