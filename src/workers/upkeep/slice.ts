// One transaction's worth of keeping a contract alive: as much as the fee cap, the budget and the balance leave room for.
import { Operation } from "@stellar/stellar-sdk";
import { SiderealError } from "../../base/errors.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { words } from "../../chain/xdr/encode.js";
import type { ReadOptions } from "../../submit/channels/accounts.js";
import { askNodes } from "../../submit/fate/ask-nodes.js";
import { BASE_FEE_STROOPS } from "../../submit/fees/fees.js";
import { buildTransaction, envelopeOf, restoreOperation } from "../../submit/sending/envelopes.js";
import type { Resources } from "../../submit/simulation/simulate.js";
import { type ContractLife, costOfReaching, isArchived, LEAST_SLICE_MS, ledgersLeft } from "../forecast/keeping.js";
import { type RentedEntry, SIMULATION_MARGIN } from "../forecast/rent.js";
import { ledgersIn } from "../forecast/rent-settings.js";

/** A slice aims at this part of its room. The rest is for a higher bid, and for rent that rises before it lands. */
const FILL = 0.9;
const SIMULATIONS = 3;
/** In the order in which they are blamed: a cap that is too low is not cured by another day or more lumens. */
const LIMITS = ["fee_cap", "budget", "balance"] as const;

export type Limit = (typeof LIMITS)[number];
/** What each limit leaves for one transaction, in stroops. */
export type Room = Readonly<Record<Limit, number>>;

export interface Slice extends Resources {
  readonly kind: "extend" | "restore";
  readonly operation: Uint8Array;
  readonly keys: readonly string[];
  /** The least life that those entries have once it has landed, in ledgers. */
  readonly ledgers: number;
  /** The most that its envelope may offer. */
  readonly cap: number;
}

/** Not even the smallest step fits. `needed` is that step's fee. */
export interface NoRoom {
  readonly kind: "no-room";
  readonly step: Slice["kind"];
  readonly limit: Limit;
  readonly needed: number;
}

export interface SliceRequest extends ReadOptions {
  readonly contract: ContractLife;
  /** In ledgers. */
  readonly target: number;
  readonly room: Room;
  /** For a place in the ledger, in stroops. */
  readonly bid: number;
  readonly operator: string;
}

type Step = Omit<Slice, "cap" | keyof Resources>;

/** A SorobanTransactionData with nothing but a footprint, from which a node learns what to simulate. */
function footprintOf({ kind, keys }: Step): Buffer {
  const list = Buffer.concat([words(keys.length), ...keys.map((key) => Buffer.from(key, "base64"))]);
  const [readOnly, readWrite] = kind === "extend" ? [list, words(0)] : [words(0), list];
  return Buffer.concat([words(0), readOnly, readWrite, Buffer.alloc(20)]);
}

async function simulate(client: SorobanRpcClient, step: Step, request: SliceRequest): Promise<Resources> {
  const { operator: source, minLedger, signal } = request;
  const content = { operations: [step.operation], sorobanData: footprintOf(step) };
  const draft = buildTransaction({ source, sequence: 1n, fee: BASE_FEE_STROOPS, maxLedger: 0, ...content });
  const { answer, headline } = await askNodes(client, { transaction: envelopeOf(draft, []) }, { minLedger, signal });
  const { transactionData, minResourceFee, restorePreamble } = answer;
  const problem = headline ?? (restorePreamble && "an entry has just been archived");
  if (!problem && transactionData && minResourceFee !== undefined) return { transactionData, minResourceFee };
  const message = `The node could not simulate the transaction: ${problem ?? "it gave no fee"}`;
  throw new SiderealError("unavailable", message, { retryable: true });
}

function extension({ contract, operator }: SliceRequest, extendTo: number): Step {
  const short = contract.entries.filter(({ liveUntil }) => liveUntil < contract.ledger + extendTo);
  const operation = Operation.extendFootprintTtl({ extendTo, source: operator }).toXdr();
  return { kind: "extend", operation, keys: short.map(({ key }) => key), ledgers: extendTo };
}

/** A restore buys the network's least lifetime and cannot be cut shorter, so its slices are single entries. */
function restoration({ operator }: SliceRequest, { key }: RentedEntry): Step {
  return { kind: "restore", operation: restoreOperation(operator), keys: [key], ledgers: 0 };
}

/** The longest life from `least` to `most` whose rent is within `stroops`, or else `least`. */
function furthest(contract: ContractLife, least: number, most: number, stroops: number): number {
  let [low, high] = [least, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (costOfReaching(contract, middle) * SIMULATION_MARGIN <= stroops) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The next transaction for a contract that is archived or short of its target. Throws if no node will price it. */
export async function nextSlice(client: SorobanRpcClient, request: SliceRequest): Promise<Slice | NoRoom> {
  const { contract, target, room, bid } = request;
  const cap = Math.min(...Object.values(room));
  const price = async (step: Step): Promise<Slice | NoRoom> => {
    const resources = await simulate(client, step, request);
    const needed = Number(resources.minResourceFee) + bid;
    const limit = LIMITS.find((each) => !(needed <= room[each]));
    return limit ? { kind: "no-room", step: step.kind, limit, needed } : { ...step, ...resources, cap };
  };

  // The dearest goes first, so that nothing is paid towards a contract that cannot be brought back whole.
  const [archived] = contract.entries.filter(isArchived).sort((a, b) => b.rentPerLedger - a.rentPerLedger);
  if (archived) return price(restoration(request, archived));

  const least = Math.min(target, ledgersLeft(contract) + ledgersIn(LEAST_SLICE_MS, contract.settings));
  let aim = cap * FILL - bid;
  for (let tries = 1; ; tries++) {
    const extendTo = tries === SIMULATIONS ? least : furthest(contract, least, target, aim);
    const priced = await price(extension(request, extendTo));
    if (priced.kind !== "no-room" || extendTo === least) return priced;
    aim = costOfReaching(contract, extendTo) * SIMULATION_MARGIN - (priced.needed - cap * FILL);
  }
}

/** Whether the entries, as read after a slice landed in `ledger`, have what it was to give them. */
export function hasTakenEffect({ keys, ledgers }: Slice, ledger: number, after: ContractLife): boolean {
  return after.entries.every(({ key, liveUntil }) => !keys.includes(key) || liveUntil >= ledger + ledgers);
}
