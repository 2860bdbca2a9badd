// What `sidereal sandbox --sample` puts on the chain, so that the first guides need no wallet and no Rust.

import { Memo } from "@stellar/stellar-sdk";
import { deployWasmPayroll, payroll, type Sandbox } from "../../sandbox/index.js";

const XLM = 10_000_000n;
const PERIOD_SECONDS = 60;
const PAY = 2_000n * XLM;
/** As much as one gift of the friendbot, which is how the reader refills it. */
const FUNDS = 5n * PAY;
const LEDGERS_BETWEEN_DEPOSITS = 2;

/**
 * Deploys a payroll that runs dry after five payouts, and pays a customer every other ledger.
 * Gives their addresses under the names of the guides' variables. No key leaves this function.
 */
export async function addSample(sandbox: Sandbox, host: "scripted" | "wasm", onError: (error: unknown) => void) {
  const owner = sandbox.createAccount(1_000_000_000n * XLM);
  const { id, token } =
    host === "wasm"
      ? await deployWasmPayroll(sandbox, owner)
      : { id: sandbox.deploy(payroll, { args: [owner.publicKey()] }), token: sandbox.deployAsset() };
  const recipients = [{ address: sandbox.createAccount().publicKey(), amount: PAY }];
  await sandbox.call(owner, id, "configure", [owner.publicKey(), token, recipients, PERIOD_SECONDS]);
  await sandbox.call(owner, id, "fund", [owner.publicKey(), FUNDS]);

  const customer = sandbox.createAccount().publicKey();
  let deposits = 0;
  let isQueued = false;
  sandbox.onLedger(({ sequence }) => {
    if (isQueued || sequence % LEDGERS_BETWEEN_DEPOSITS !== 0) return;
    isQueued = true;
    deposits += 1;
    const stroops = (BigInt(deposits % 40) * 25n + 100n) * (XLM / 10n);
    sandbox
      .pay(owner, customer, stroops, { memo: Memo.text(`invoice ${deposits}`) })
      .catch(onError)
      .finally(() => (isQueued = false));
  });

  const firstDue = Number(await sandbox.view(id, "next_due"));
  return { RPC_URL: sandbox.url, CUSTOMER: customer, PAYROLL: id, FIRST_DUE_MS: firstDue * 1000 };
}
