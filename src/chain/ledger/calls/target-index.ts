import { getOrAdd } from "../../../base/get-or-add.js";
import { parseAddress } from "../../xdr/address.js";
import { ID_SIZE } from "./diagnostic.js";

/** A contract, and those of its functions whose calls are wanted. */
export interface TargetContract {
  readonly contractId: string;
  readonly functionNames: Set<string>;
}

/** Looks contracts up by the bytes of their ids, at a cost that does not depend on how many it holds. */
export class TargetIndex {
  private readonly byId = new Map<string, TargetContract>();
  /** Nearly every lookup misses, and an id's first bytes tell so without making a string. */
  private readonly prefixes = new Set<number>();

  get isEmpty(): boolean {
    return this.byId.size === 0;
  }

  add(contractId: string, functionName: string): void {
    const { payload } = parseAddress(contractId);
    const id = payload.toString("latin1", 0, ID_SIZE);
    const contract = getOrAdd(this.byId, id, () => ({ contractId, functionNames: new Set<string>() }));
    contract.functionNames.add(functionName);
    this.prefixes.add(payload.readInt32BE(0));
  }

  /** The contract whose id starts at `at`. */
  at(bytes: Buffer, at: number): TargetContract | undefined {
    if (!this.prefixes.has(bytes.readInt32BE(at))) return undefined;
    return this.byId.get(bytes.toString("latin1", at, at + ID_SIZE));
  }

  /** The contracts whose ids are anywhere in XDR of an unknown layout, in which every value still starts on a word. */
  namedIn(bytes: Buffer): Set<TargetContract> {
    const named = new Set<TargetContract>();
    for (let at = 0; at + ID_SIZE <= bytes.length; at += 4) {
      const contract = this.at(bytes, at);
      if (contract) named.add(contract);
    }
    return named;
  }
}
