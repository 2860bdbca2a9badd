import { assetContractId } from "../../xdr/address.js";
import { XdrReader } from "../../xdr/reader.js";
import { scValEnd, scValText } from "../../xdr/scval.js";
import type { EventView } from "../views.js";
import { movementName } from "./asset-event.js";
import type { EventEncoder } from "./event-encoder.js";

const HAD_ADMIN = new Set(["mint", "clawback", "set_authorized"]);

/**
 * An asset contract's event from before protocol 23 in today's form, as stellar-core rewrites it for a new export.
 * Undefined if it needs no change, which holds for every later event and for any other contract's look-alike.
 *
 *     mint, admin, to, asset           becomes  mint, to, asset       and so for clawback and set_authorized
 *     transfer, issuer, to, asset      becomes  mint, to, asset
 *     transfer, from, issuer, asset    becomes  burn, from, asset
 */
export function inPresentForm(event: EventView, encoder: EventEncoder): Buffer | undefined {
  const { bytes, topicsAt, dataAt } = event;
  if (topicsAt.length !== 4) return undefined;
  const [nameAt = 0, firstAt = 0, secondAt = 0, assetAt = 0] = topicsAt;
  const name = scValText(bytes, nameAt) ?? "";
  if (name !== "transfer" && !HAD_ADMIN.has(name)) return undefined;
  const asset = scValText(bytes, assetAt) ?? "";
  if (assetContractId(asset, encoder.networkPassphrase) !== event.contractId) return undefined;

  const partyAt = (at: number) => new XdrReader(bytes, at + 4).address();
  const newName = name === "transfer" ? movementName(asset, partyAt(firstAt), partyAt(secondAt)) : name;
  if (newName === "transfer") return undefined;
  const valueAt = (at: number) => bytes.subarray(at, scValEnd(bytes, at));
  const topics = [encoder.symbol(newName), valueAt(newName === "burn" ? firstAt : secondAt), valueAt(assetAt)];
  return encoder.event(asset, topics, valueAt(dataAt));
}
