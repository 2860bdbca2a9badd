// Payments to one account through the SDK's client. Starting up and one cycle of warming up are not timed.
import { rpc, StrKey, type xdr } from "@stellar/stellar-sdk";
import { cpuTime } from "../support/cpu-time.js";

const { url, account, from, cycle, ledgers } = JSON.parse(process.argv[2]!);
const server = new rpc.Server(url, { allowHttp: true });
const key = StrKey.decodeEd25519PublicKey(account);

function paymentsIn(envelope: xdr.TransactionEnvelope): number {
  const { tx } = envelope.type === "envelopeTypeTxFeeBump" ? envelope.feeBump.tx.innerTx.v1 : envelope.value;
  return tx.operations.filter(({ body }) => {
    if (body.type !== "payment") return false;
    // An account's key is the last part of it, whether or not it is muxed.
    return Buffer.compare(body.value.destination.toXdr().subarray(-32), key) === 0;
  }).length;
}

async function hashesOfPayments(startLedger: number, count: number): Promise<string[]> {
  const hashes: string[] = [];
  let page = await server.getTransactions({ startLedger, pagination: { limit: 200 } });
  for (
    ;
    page.transactions.length > 0;
    page = await server.getTransactions({ pagination: { cursor: page.cursor, limit: 200 } })
  ) {
    for (const { ledger, status, txHash, envelopeXdr } of page.transactions) {
      if (ledger >= startLedger + count) return hashes;
      if (status === rpc.Api.GetTransactionStatus.SUCCESS) hashes.push(...Array(paymentsIn(envelopeXdr)).fill(txHash));
    }
  }
  return hashes;
}

await hashesOfPayments(from, cycle);
console.log(JSON.stringify(await cpuTime(() => hashesOfPayments(from + cycle, ledgers))));
