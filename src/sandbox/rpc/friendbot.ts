import { StrKey } from "@stellar/stellar-sdk";
import { jsonReply, type Reply } from "./json-rpc.js";

/** Gives an address lumens in a real transaction, and resolves once that is in a ledger. */
export type GiveLumens = (
  address: string,
) => Promise<{ status: string; hash: string; ledger: number; codes: string[] }>;

export async function friendbot(address: string, give: GiveLumens): Promise<Reply> {
  const refuse = (detail: string) => jsonReply(400, { title: "Bad Request", status: 400, detail });
  const isAddress = StrKey.isValidContract(address) || StrKey.isValidEd25519PublicKey(address);
  if (!isAddress) return refuse("addr must be a G or C address");
  const { status, hash, ledger, codes } = await give(address);
  return status === "SUCCESS" ? jsonReply(200, { successful: true, hash, ledger }) : refuse(codes.join(", "));
}
