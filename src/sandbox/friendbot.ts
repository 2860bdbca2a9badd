import { Asset, Operation, StrKey } from "@stellar/stellar-sdk";
import { jsonReply, type Reply } from "./rpc/json-rpc.js";
import type { Sandbox } from "./sandbox.js";

const LUMENS = 10_000n;
const STROOPS = LUMENS * 10_000_000n;

/** Gives an address 10,000 lumens in a real transaction, and answers once that is in a ledger. */
export async function friendbot(sandbox: Sandbox, address: string): Promise<Reply> {
  const refuse = (detail: string) => jsonReply(400, { title: "Bad Request", status: 400, detail });
  const isContract = StrKey.isValidContract(address);
  if (!isContract && !StrKey.isValidEd25519PublicKey(address)) return refuse("addr must be a G or C address");
  const giver = sandbox.createAccount(2n * STROOPS);
  const hash = isContract
    ? await sandbox.invoke(giver, sandbox.deployAsset(Asset.native()), "transfer", [
        giver.publicKey(),
        address,
        STROOPS,
      ])
    : await sandbox.send(giver, [Operation.createAccount({ destination: address, startingBalance: String(LUMENS) })]);
  const { status, ledger, codes } = await sandbox.confirm(hash);
  return status === "SUCCESS" ? jsonReply(200, { successful: true, hash, ledger }) : refuse(codes.join(", "));
}
