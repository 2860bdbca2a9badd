import { xdr } from "@stellar/stellar-sdk";
import { z } from "zod";
import { base64 } from "../ledger/bytes.js";
import { rentSetting } from "../ledger/settings/rent-settings.js";
import { isLive, isTemporary, keyId } from "../ledger/state.js";
import type { NodeView } from "./node-view.js";
import { internalError, invalidParams, parseParams, zeroed } from "./rpc-error.js";

const MAX_KEYS = 200;
const schema = z.object({ keys: zeroed(z.array(z.string()), []) });

export function getLedgerEntries(view: NodeView, params: unknown) {
  const { keys } = parseParams(schema, params);
  if (keys.length > MAX_KEYS) throw invalidParams(`key count (${keys.length}) exceeds maximum supported (${MAX_KEYS})`);
  if (view.faults.coreAway) throw internalError("could not query captive core: connection refused");
  const latestLedger = view.latest.sequence;
  const state = view.chain.state.asOf(latestLedger);
  const entries = keys.flatMap((encoded, index) => {
    if (!xdr.LedgerKey.validateXdr(encoded, "base64")) {
      throw invalidParams(`cannot unmarshal key value ${encoded} at index ${index}`);
    }
    const key = xdr.LedgerKey.fromXdr(encoded, "base64");
    if (key.type === "ttl") throw invalidParams("ledger ttl entries cannot be queried directly");
    const stored = state.get(key) ?? rentSetting(key, view.chain.host.rentRates, view.chain.conditions.rentFactor);
    if (!stored || (isTemporary(key) && !isLive(stored, latestLedger))) return [];
    const { data, ext, lastModifiedLedgerSeq } = stored.entry;
    const liveUntilLedgerSeq = isLive(stored, latestLedger) ? stored.liveUntil : 0;
    return [{ key: keyId(key), xdr: base64(data), extXdr: base64(ext), lastModifiedLedgerSeq, liveUntilLedgerSeq }];
  });
  return { entries, latestLedger };
}
