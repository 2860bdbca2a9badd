import { accountKeyAt } from "../../chain/ledger/envelope.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { type Address, type AddressKind, addressToXdr } from "../../chain/xdr/address.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import type { Demand } from "../expressions/equalities.js";
import type { OccurrenceOf } from "../kinds/record.js";
import type { Party } from "../parties.js";
import { type AddressSet, LISTED_KINDS, Listed } from "./address-set.js";
import { BytesMap } from "./bytes-map.js";

export const ACCOUNT_KINDS: readonly AddressKind[] = ["account", "muxed"];

/** Arms of ScAddress. */
const CONTRACT = 1;
const MUXED_CONTRACT = 5;

/** A search for one key takes about a tenth as long as matching a ledger does. */
const MAX_SEARCHED_KEYS = 8;
/** A key that is in more places than this is in much of the ledger. */
const MAX_PLACES = 256;

export type Filter = (occurrence: OccurrenceOf) => boolean;

interface Subscriber {
  readonly id: string;
  readonly where: (Filter & { readonly demand?: Demand }) | undefined;
  readonly includeFailed: boolean;
  readonly includeUnreadable: boolean;
  readonly format: AddressFormat;
  /** The contracts that its selector lists. */
  readonly contractIds: ReadonlySet<string>;
}

/** A subscription as one kind of occurrence sees it. */
export interface Subscribed<Selected> {
  readonly selection: Selected;
  readonly subscriber: Subscriber;
  /** Undefined for every address. */
  readonly addresses: readonly Address[] | undefined;
  /** More addresses, which may change from one ledger to the next. */
  readonly list?: AddressSet;
}

/** Subscribers that read a thing alike, so that it is decoded once for all of them. */
export interface SubscriberGroup<Selected = unknown> {
  readonly selection: Selected;
  readonly subscribers: Subscriber[];
}

type Groups<Selected> = readonly SubscriberGroup<Selected>[];

function join<Selected>(groups: SubscriberGroup<Selected>[], { selection, subscriber }: Subscribed<Selected>): void {
  const group = groups.find((it) => it.selection === selection);
  if (!group) groups.push({ selection, subscribers: [subscriber] });
  else if (group.subscribers.at(-1) !== subscriber) group.subscribers.push(subscriber);
}

/** Who may want a thing, found from its address bytes at a cost that does not grow with the number of addresses. */
export class AddressIndex<Selected> {
  readonly isEmpty: boolean;
  readonly hasAccounts: boolean;
  readonly hasMuxedAccounts: boolean;
  /** Those who list no addresses. */
  private readonly everywhere: SubscriberGroup<Selected>[] = [];
  readonly selections = new Set<Selected>();
  /** One map for each kind, so that an account and a contract with the same bytes stay apart. */
  private readonly keyed = {
    account: new BytesMap<SubscriberGroup<Selected>[]>(),
    contract: new BytesMap<SubscriberGroup<Selected>[]>(),
    muxed: new BytesMap<SubscriberGroup<Selected>[]>(),
    muxedContract: new BytesMap<SubscriberGroup<Selected>[]>(),
  };
  /** A list is asked where it is, so that a change to it needs no new index. */
  private readonly lists: { readonly list: AddressSet; readonly groups: SubscriberGroup<Selected>[] }[] = [];
  private readonly listedKinds: readonly boolean[];
  /** The payloads in `keyed`, up to one more than is worth searching for. */
  private readonly payloads: Buffer[] = [];

  /** `kinds` are the kinds of address that the things looked up can have. Other addresses are left out. */
  constructor(subscribed: readonly Subscribed<Selected>[], kinds: readonly AddressKind[]) {
    for (const each of subscribed) {
      this.selections.add(each.selection);
      if (!each.addresses) join(this.everywhere, each);
      if (each.list) join(this.groupsOf(each.list), each);
      for (const address of each.addresses ?? []) {
        const { kind, payload } = address;
        if (kind === "claimableBalance" || kind === "liquidityPool" || !kinds.includes(kind)) continue;
        const key = kind === "muxed" || kind === "muxedContract" ? addressToXdr(address).subarray(4) : payload;
        const groups = this.keyed[kind].ensure(key, () => []);
        if (groups.length === 0 && this.payloads.length <= MAX_SEARCHED_KEYS) this.payloads.push(payload);
        join(groups, each);
      }
    }
    const hasLists = this.lists.length > 0;
    this.listedKinds = LISTED_KINDS.map((kind) => hasLists && kinds.includes(kind));
    this.isEmpty = !hasLists && this.everywhere.length === 0 && Object.values(this.keyed).every((map) => map.isEmpty);
    this.hasMuxedAccounts = (hasLists && kinds.includes("muxed")) || !this.keyed.muxed.isEmpty;
    this.hasAccounts = this.hasMuxedAccounts || (hasLists && kinds.includes("account")) || !this.keyed.account.isEmpty;
  }

  /** Whether everybody in it lists contracts and nothing else. */
  get isByContractAlone(): boolean {
    return !this.hasAccounts && this.everywhere.length === 0;
  }

  /** A lookup can find somebody only in the parts of the slice that these places lie in. Undefined for anywhere. */
  placesIn({ search }: LedgerSlice, limit = MAX_PLACES): readonly number[] | undefined {
    if (this.isEmpty) return [];
    const hasFewKeys =
      this.everywhere.length === 0 && this.lists.length === 0 && this.payloads.length <= MAX_SEARCHED_KEYS;
    if (!search || !hasFewKeys) return undefined;
    const places: number[] = [];
    for (const payload of this.payloads) {
      const own = search.placesOf(payload, limit);
      if (!own) return undefined;
      places.push(...own);
    }
    return places;
  }

  private groupsOf(list: AddressSet): SubscriberGroup<Selected>[] {
    const known = this.lists.find((each) => each.list === list);
    if (known) return known.groups;
    const groups: SubscriberGroup<Selected>[] = [];
    this.lists.push({ list, groups });
    return groups;
  }

  /** Adds to `found` those whose lists have this address. */
  private withListed(found: Groups<Selected> | undefined, bytes: Buffer, kind: number, keyAt: number, idAt?: number) {
    if (!this.listedKinds[kind]) return found;
    let all = found;
    for (const { list, groups } of this.lists)
      if (list.hasAt(bytes, kind, keyAt, idAt)) all = (all ?? []).concat(groups);
    return all;
  }

  /** Adds to `found` those who have this account, or the M address that it is with the id at `idAt`. */
  private withAccount(found: Groups<Selected> | undefined, bytes: Buffer, keyAt: number, idAt: number | undefined) {
    const base = this.keyed.account.get(bytes, keyAt, 32);
    const isMuxed = idAt !== undefined;
    const exact =
      isMuxed && this.hasMuxedAccounts ? this.keyed.muxed.get(muxedKey(bytes, keyAt, idAt), 0, 40) : undefined;
    const keyed = base || exact ? (found ?? []).concat(base ?? [], exact ?? []) : found;
    const all = this.withListed(keyed, bytes, Listed.account, keyAt);
    return isMuxed ? this.withListed(all, bytes, Listed.muxed, keyAt, idAt) : all;
  }

  /** `at` is where a contract's 32 bytes start, or -1 if there is no contract. */
  forContract(bytes: Buffer, at: number): Groups<Selected> {
    if (at < 0) return this.everywhere;
    const own = this.keyed.contract.get(bytes, at, 32);
    const all = this.withListed(own, bytes, Listed.contract, at);
    if (all && all !== own) return this.withEverywhere(all);
    if (!own) return this.everywhere;
    return this.everywhere.length === 0 ? own : this.everywhere.concat(own);
  }

  /** `at` is where the ScAddress that a call names starts. A C address covers its W forms. */
  forCallee(bytes: Buffer, at: number): Groups<Selected> {
    const arm = bytes[at + 3];
    if (arm !== MUXED_CONTRACT) return this.forContract(bytes, arm === CONTRACT ? at + 4 : -1);
    const base = this.withListed(this.keyed.contract.get(bytes, at + 12, 32), bytes, Listed.contract, at + 12) ?? [];
    return this.withEverywhere(base.concat(this.keyed.muxedContract.get(bytes, at + 4, 40) ?? []));
  }

  /** `accountsAt` are MuxedAccounts. Most operations match nobody, so this makes no Party for them. */
  forAccounts(bytes: Buffer, accountsAt: readonly number[]): Groups<Selected> {
    let found: Groups<Selected> | undefined;
    for (const at of accountsAt) {
      const keyAt = accountKeyAt(bytes, at);
      found = this.withAccount(found, bytes, keyAt, keyAt === at + 4 ? undefined : at + 4);
    }
    return found ? this.withEverywhere(found) : this.everywhere;
  }

  /** `groups` are those that `forContract` or `forCallee` gave for the same thing, which begin with `everywhere`. */
  forParties(bytes: Buffer, parties: readonly Party[], groups: Groups<Selected>): Groups<Selected> {
    let found: Groups<Selected> | undefined;
    for (const { keyAt, idAt } of parties) found = this.withAccount(found, bytes, keyAt, idAt);
    return found ? this.withEverywhere(groups.slice(this.everywhere.length).concat(found)) : groups;
  }

  /** A subscriber who was found under several addresses is listed once. */
  private withEverywhere(found: Groups<Selected>): Groups<Selected> {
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
