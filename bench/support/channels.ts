import type { Keypair } from "@stellar/stellar-sdk";
import { SorobanRpcClient } from "../../dist/chain/rpc/client.js";
import type { Sandbox } from "../../dist/sandbox/index.js";
import { createChannels } from "../../dist/submit/channels/channels.js";
import { OperatorSigner } from "../../dist/submit/signers/operator-signer.js";

export async function openChannels(sandbox: Sandbox, operator: Keypair, count: number): Promise<string[]> {
  const client = new SorobanRpcClient({ url: sandbox.url });
  const signer = OperatorSigner.fromSecret(operator.secret(), { networkPassphrase: sandbox.networkPassphrase });
  const channels: string[] = [];
  sandbox.closeEvery(200);
  for await (const { account } of createChannels({ client, signer, count, announce() {} })) channels.push(account);
  sandbox.closeEvery(undefined);
  return channels;
}
