import type { RpcRequest } from "../transport/transport.js";

/** Looking up a transaction that cannot exist is the smallest answer that has close times on every version. */
export const TIP_PROBE = { method: "getTransaction", params: { hash: "0".repeat(64) } } as const;

/** Such a request is the same every time, so a node that refuses it is at fault, whatever it says. */
export function cannotBeWrong(request: RpcRequest): boolean {
  return request === TIP_PROBE || request.method === "getHealth" || request.method === "getNetwork";
}
