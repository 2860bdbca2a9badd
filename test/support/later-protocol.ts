import { addressToXdr, parseAddress } from "../../src/chain/xdr/address.js";
import type { SandboxNode } from "../../src/sandbox/index.js";
import { MUXED_CONTRACT } from "./muxed-contract.js";

/** The XDR with an arm that no protocol has yet in place of `bytes`, which start with a union's arm. */
export function withUnknownArm(base64: string, bytes: Uint8Array) {
  const xdr = Buffer.from(base64, "base64");
  for (let at = xdr.indexOf(bytes); at >= 0; at = xdr.indexOf(bytes, at + 1)) xdr.writeInt32BE(99, at);
  return xdr.toString("base64");
}

/** A node in whose transactions, events and simulations `MUXED_CONTRACT` is a kind of address from a later protocol. */
export function onLaterProtocol(node: SandboxNode) {
  const address = addressToXdr(parseAddress(MUXED_CONTRACT.muxed));
  const later = {
    url: node.url,
    changed: 0,
    async fetch(url, init) {
      const answer = await (await node.fetch(url, init)).json();
      const renew = (base64) => {
        const renewed = withUnknownArm(base64, address);
        if (renewed !== base64) later.changed++;
        return renewed;
      };
      const { transactions = [], events = [], results = [] } = answer.result ?? {};
      for (const item of transactions) {
        Object.assign(item, { envelopeXdr: renew(item.envelopeXdr), resultMetaXdr: renew(item.resultMetaXdr) });
      }
      for (const event of events) if (event.id) event.value = renew(event.value);
      for (const result of results) result.xdr = renew(result.xdr);
      return Response.json(answer);
    },
  };
  return later;
}
