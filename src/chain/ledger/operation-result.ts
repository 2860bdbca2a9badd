import type { ClaimAtom, OperationResult, OperationResultTr } from "../xdr/operations.generated.js";
import { XdrError } from "../xdr/walk.js";

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
type ArmOf<Union, Key> = Union extends object ? Union[Key & keyof Union] : never;

function armOf<Union, Key extends string>(union: Union, key: Key): ArmOf<Union, Key> {
  if (typeof union === "object" && union !== null && key in union) {
    return (union as Record<Key, ArmOf<Union, Key>>)[key];
  }
  throw new XdrError("a successful transaction lacks an operation's result");
}

/** What an operation of this type reported on success. Throws XdrError if the result is anything else. */
export function successOf<Type extends KeysOf<OperationResultTr>>(result: OperationResult | undefined, type: Type) {
  return armOf(armOf(armOf(result, "op_inner"), type), "success");
}

/** The first hop's offers come first, and what they bought is what the sender gave. */
export function spentOnFirstHop(offers: readonly ClaimAtom[]): bigint | undefined {
  const claims = offers.map((atom) =>
    "v0" in atom ? atom.v0 : "order_book" in atom ? atom.order_book : atom.liquidity_pool,
  );
  let total: bigint | undefined;
  for (const claim of claims) {
    if (claim.asset_bought !== claims[0]?.asset_bought) break;
    total = (total ?? 0n) + claim.amount_bought;
  }
  return total;
}
