import { setImmediate as nextTurn } from "node:timers/promises";
import { xdr } from "@stellar/stellar-sdk";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { CallOptions } from "../../chain/rpc/pool/pool.js";
import { accountBytes } from "../sending/envelopes.js";
import { SharedCall } from "../simulation/shared-call.js";
import { type AccountState, readAccountState } from "./account-entry.js";

/** The fixed limit of getLedgerEntries. */
export const KEYS_A_REQUEST = 200;

export interface AccountRead {
  id: string;
  /** Undefined when the account does not exist. */
  state: AccountState | undefined;
  /** The ledger as of which this is true. */
  ledger: number;
}

export type ReadOptions = Pick<CallOptions, "minLedger" | "signal">;

/** Why the operator's key alone cannot sign for an account, or undefined if it can. */
export function signerProblem(
  { id, state }: AccountRead,
  operator: string,
  level: keyof AccountState["thresholds"],
): string | undefined {
  if (!state) return `The account ${id} does not exist on this network`;
  const weight = state.weights.get(operator) ?? 0;
  if (weight === 0) return `The account ${id} does not list the operator's key as a signer`;
  const needed = state.thresholds[level];
  return weight < needed ? `The operator's key has weight ${weight} on ${id}, which asks for ${needed}` : undefined;
}

function keyOf(id: string): string {
  const accountId = xdr.PublicKey.publicKeyTypeEd25519(accountBytes(id));
  return xdr.LedgerKey.account(new xdr.LedgerKeyAccount({ accountId })).toXdr("base64");
}

interface Batch {
  /** Account ids by ledger key. */
  ids: Map<string, string>;
  minLedger: number | undefined;
  call: SharedCall<{ states: Map<string, AccountState | undefined>; ledger: number }>;
}

/** Reads accounts. Reads asked for in the same turn of the event loop go out as one request. */
export class AccountReader {
  private filling: Batch | undefined;

  constructor(private readonly client: SorobanRpcClient) {}

  async read(id: string, { minLedger, signal }: ReadOptions = {}): Promise<AccountRead> {
    signal?.throwIfAborted();
    const key = keyOf(id);
    if (!this.filling || this.filling.ids.size === KEYS_A_REQUEST || this.filling.minLedger !== minLedger) {
      this.filling = this.startBatch(minLedger);
    }
    this.filling.ids.set(key, id);
    const { states, ledger } = await this.filling.call.join(signal);
    return { id, state: states.get(id), ledger };
  }

  private startBatch(minLedger: number | undefined): Batch {
    const ids = new Map<string, string>();
    const call = new SharedCall(async (signal) => {
      const close = () => {
        if (this.filling?.ids === ids) this.filling = undefined;
      };
      await nextTurn(undefined, { signal }).finally(close);
      const answer = await this.client.getLedgerEntries([...ids.keys()], { minLedger, signal });
      const states = new Map<string, AccountState | undefined>();
      for (const entry of answer.entries) {
        const id = ids.get(entry.key);
        if (id) states.set(id, readAccountState(id, entry.xdr, entry.lastModifiedLedgerSeq));
      }
      return { states, ledger: answer.latestLedger };
    });
    return { ids, minLedger, call };
  }
}
