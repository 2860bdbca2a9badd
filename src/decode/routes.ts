import { accountKeyAt } from "../chain/ledger/envelope.js";
import { type Address, addressToXdr } from "../chain/xdr/address.js";
import type { AddressFormat } from "../chain/xdr/value.js";
import { BytesMap } from "./bytes-map.js";
import type { Occurrence } from "./occurrence.js";
import type { Party } from "./parties.js";
import type { Selection } from "./selection.js";

/** Arms of ScAddress. */
const CONTRACT = 1;
const MUXED_CONTRACT = 5;

export interface Subscriber {
  readonly id: string;
  readonly where: ((occurrence: Occurrence) => boolean) | undefined;
  readonly includeFailed: boolean;
  readonly includeUnreadable: boolean;
  readonly format: AddressFormat;
  /** The contracts that its selector lists. */
  readonly contractIds: ReadonlySet<string>;
}

/** Subscribers that read a thing alike, so that it is decoded once for all of them. */
export interface Group {
  readonly selection: Selection;
  readonly subscribers: Subscriber[];
}

function join(groups: Group[], selection: Selection, subscriber: Subscriber): void {
  const group = groups.find((it) => it.selection === selection);
  if (!group) groups.push({ selection, subscribers: [subscriber] });
  else if (group.subscribers.at(-1) !== subscriber) group.subscribers.push(subscriber);
}

/** Who may want a thing, found from its address bytes at a cost that does not grow with the number of addresses. */
export class Routes {
  private readonly everywhere: Group[] = [];
  /** One map for each kind, so that an account and a contract with the same bytes stay apart. */
  private readonly keyed = {
    account: new BytesMap<Group[]>(),
    contract: new BytesMap<Group[]>(),
    muxed: new BytesMap<Group[]>(),
    muxedContract: new BytesMap<Group[]>(),
  };

  /** `kinds` are the kinds of address that the things on these routes have. */
  constructor(private readonly kinds: readonly (keyof Routes["keyed"])[]) {}

  get isEmpty(): boolean {
    return this.everywhere.length === 0 && Object.values(this.keyed).every((map) => map.isEmpty);
  }

  get hasAccounts(): boolean {
    return !this.keyed.account.isEmpty || !this.keyed.muxed.isEmpty;
  }

  get hasMuxedAccounts(): boolean {
    return !this.keyed.muxed.isEmpty;
  }

  /** Returns the addresses that a thing on these routes can have. */
  add(selection: Selection, subscriber: Subscriber, addresses: readonly Address[] | undefined): Address[] {
    if (!addresses) join(this.everywhere, selection, subscriber);
    return (addresses ?? []).filter((address) => {
      const kind = this.kinds.find((it) => it === address.kind);
      if (!kind) return false;
      const key = kind === "muxed" || kind === "muxedContract" ? addressToXdr(address).subarray(4) : address.payload;
      join(
        this.keyed[kind].ensure(key, () => []),
        selection,
        subscriber,
      );
      return true;
    });
  }

  /** `at` is where a contract's 32 bytes start, or -1 if there is no contract. */
  forContract(bytes: Buffer, at: number): readonly Group[] {
    const own = at < 0 ? undefined : this.keyed.contract.get(bytes, at, 32);
    if (!own) return this.everywhere;
    return this.everywhere.length === 0 ? own : this.everywhere.concat(own);
  }

  /** `at` is where the ScAddress that a call names starts. A C address covers its W forms. */
  forCallee(bytes: Buffer, at: number): readonly Group[] {
    const arm = bytes[at + 3];
    if (arm !== MUXED_CONTRACT) return this.forContract(bytes, arm === CONTRACT ? at + 4 : -1);
    const base = this.keyed.contract.get(bytes, at + 12, 32) ?? [];
    return this.withEverywhere(base.concat(this.keyed.muxedContract.get(bytes, at + 4, 40) ?? []));
  }

  /** `accountsAt` are MuxedAccounts. */
  forAccounts(bytes: Buffer, accountsAt: readonly number[]): readonly Group[] {
    let found: Group[] | undefined;
    for (const at of accountsAt) {
      const keyAt = accountKeyAt(bytes, at);
      const base = this.keyed.account.get(bytes, keyAt, 32);
      const exact = keyAt === at + 4 ? undefined : this.keyed.muxed.get(bytes, at + 4, 40);
      if (base || exact) found = (found ?? []).concat(base ?? [], exact ?? []);
    }
    return found ? this.withEverywhere(found) : this.everywhere;
  }

  /** Adds the groups of a thing's parties to those that `forContract` or `forCallee` gave, which begin with `everywhere`. */
  withParties(groups: readonly Group[], bytes: Buffer, parties: readonly Party[]): readonly Group[] {
    let found: Group[] | undefined;
    for (const { keyAt, idAt } of parties) {
      const base = this.keyed.account.get(bytes, keyAt, 32);
      const exact = idAt === undefined ? undefined : this.keyed.muxed.get(muxedKey(bytes, keyAt, idAt), 0, 40);
      if (base || exact) found = (found ?? []).concat(base ?? [], exact ?? []);
    }
    return found ? this.withEverywhere(groups.slice(this.everywhere.length).concat(found)) : groups;
  }

  /** A subscriber who was found under several addresses is listed once. */
  private withEverywhere(found: readonly Group[]): readonly Group[] {
    const seen = new Set<Subscriber>();
    const distinct = found.map(({ selection, subscribers }) => ({
      selection,
      subscribers: subscribers.filter((subscriber) => !seen.has(subscriber) && seen.add(subscriber)),
    }));
    return this.everywhere.concat(distinct);
  }
}

const scratchKey = Buffer.alloc(40);

/** An id and a key side by side, as XDR has them. It is good until the next call. */
function muxedKey(bytes: Buffer, keyAt: number, idAt: number): Buffer {
  bytes.copy(scratchKey, 0, idAt, idAt + 8);
  bytes.copy(scratchKey, 8, keyAt, keyAt + 32);
  return scratchKey;
}
