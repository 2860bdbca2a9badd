import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { Answer, SimulateParams } from "../../chain/rpc/methods.js";
import type { PoolMember } from "../../chain/rpc/pool/pool-member.js";
import { RpcError } from "../../chain/rpc/rpc-error.js";
import type { ReadOptions } from "../channels/accounts.js";

export interface NodeAnswer {
  answer: Answer<"simulateTransaction">;
  /** The first line of the answer's error. The log below it also lists errors that were caught. */
  headline: string | undefined;
  node: PoolMember;
}

const CLIENT_FAULT = /Could not unmarshal|Transaction contains|cannot set authMode|unsupported operation type/;

/** An error that is neither the host's nor ours says nothing about the call. */
export function isNodeTrouble(headline: string): boolean {
  return !headline.startsWith("HostError") && !CLIENT_FAULT.test(headline);
}

/** A node says this of an entry that does not exist, and of one that it failed to read from its core. */
export function isMissingValue(headline: string): boolean {
  return headline.startsWith("HostError: Error(Storage, MissingValue)");
}

function isDoubtful({ headline }: NodeAnswer): boolean {
  return headline !== undefined && (isNodeTrouble(headline) || isMissingValue(headline));
}

function heardFrom(node: PoolMember, answer: NodeAnswer["answer"]): NodeAnswer {
  const headline = answer.error?.split("\n", 1)[0]?.trim().slice(0, 300);
  // Any contract can bring about the other errors, and a stranger must not be able to have a sound node passed over.
  if (headline?.startsWith("preflight queue full")) {
    node.fail(new RpcError("rpc_unavailable", node.transport.say("simulateTransaction", headline)));
  }
  return { answer, headline, node };
}

async function askPool(client: SorobanRpcClient, params: SimulateParams, options: ReadOptions): Promise<NodeAnswer> {
  const asked: PoolMember[] = [];
  const answer = await client.simulateTransaction(params, { ...options, vet: async (node) => void asked.push(node) });
  const node = asked.at(-1);
  if (!node) throw new Error("The pool answered without asking a node");
  return heardFrom(node, answer);
}

/**
 * Simulates a transaction. An answer that may be the node's own fault is put to each other working node, and then to
 * the pool once more. So it comes back only if no node had a better one. Throws if no node answers.
 */
export async function askNodes(
  client: SorobanRpcClient,
  params: SimulateParams,
  options: ReadOptions,
): Promise<NodeAnswer> {
  const first = await askPool(client, params, options);
  if (!isDoubtful(first)) return first;

  const { pool } = client;
  for (const node of pool.members) {
    if (node === first.node || node.error || node.wrongNetwork) continue;
    try {
      const second = heardFrom(node, await pool.callMember(node, { method: "simulateTransaction", params }, options));
      if (!isDoubtful(second)) return second;
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
    }
  }
  return askPool(client, params, options);
}
