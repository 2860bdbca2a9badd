// The changes to whole lists, which are written together with the config or the resource that they belong to.
import { breathe } from "../../../base/breathe.js";
import { InputError } from "../../../base/errors.js";
import { type AddressSet, ENTRY_BYTES, MAX_LISTED } from "../../../decode/matching/address-set.js";
import { ListStore } from "../../../store/watch/list-store.js";
import type { Config } from "../../config/config-schema.js";
import type { EngineContext } from "../context.js";
import type { Step } from "../plan/plan.js";
import { ListCopy } from "./list-copy.js";

const PIECE_BYTES = 10_000 * ENTRY_BYTES;

/** What a config last gave a list is kept as a list too. No id has a colon. */
const fileOf = (id: string) => `${id}:file`;

async function load(store: ListStore, id: string, only?: (packed: Buffer) => Buffer): Promise<AddressSet> {
  const copy = new ListCopy(id, only);
  await copy.catchUp(store);
  return copy.addresses;
}

/** Those of the entries that a set lacks. Other work gets its turns meanwhile. */
async function lacking(set: AddressSet, packed: Buffer): Promise<Buffer> {
  if (set.size === 0) return packed;
  const pieces: Buffer[] = [];
  for (let at = 0; at < packed.length; at += PIECE_BYTES) {
    pieces.push(set.filterPacked(packed.subarray(at, at + PIECE_BYTES), false));
    await breathe();
  }
  return Buffer.concat(pieces);
}

/** Adds what the config has gained since it was last stored, and removes what it has lost. */
async function storeDifference(store: ListStore, id: string, given: AddressSet) {
  const before = await load(store, fileOf(id));
  const gained = await lacking(before, given.packed);
  const lost = await lacking(given, before.packed);
  // Only what is in one version of the config and not in the other is of interest.
  const changed = (packed: Buffer) => {
    const ofGained = before.filterPacked(given.filterPacked(packed, true), false);
    return Buffer.concat([ofGained, before.filterPacked(given.filterPacked(packed, false), true)]);
  };
  const list = await load(store, id, changed);
  const edit = { add: list.filterPacked(gained, false), remove: list.filterPacked(lost, true) };
  const [added, removed] = [edit.add.length / ENTRY_BYTES, edit.remove.length / ENTRY_BYTES];
  if (((await store.head(id))?.size ?? 0) + added - removed > MAX_LISTED) {
    const message = `With what was added through the API, the list ${id} would have more than ${MAX_LISTED} addresses`;
    throw new InputError("list_full", message);
  }
  await store.append(id, edit);
  await store.append(fileOf(id), { add: gained, remove: lost });
  return { list: id, added, removed };
}

/**
 * Brings the stored lists in line with a config. Only what has changed in the config is written, so a restart undoes
 * nothing that was done through the API.
 */
export function declaredLists({ lists }: Config, { logger }: Pick<EngineContext, "logger">): Step {
  let changes: Record<string, unknown>[] = [];
  const write = async (store: ListStore) => {
    changes = [];
    for (const [id, given] of Object.entries(lists)) {
      const digest = given.digest();
      if ((await store.head(id))?.file === digest) continue;
      changes.push(await storeDifference(store, id, given));
      await store.setFile(id, digest);
    }
  };
  return {
    write: async (transaction) => Object.keys(lists).length > 0 && new ListStore(transaction).locked(write),
    stored() {
      for (const change of changes) logger.info(change, "Stored the config's changes to a list");
    },
  };
}

/** Gives a list these addresses and no others. Without any, it is deleted. */
export function wholeList(id: string, addresses?: AddressSet): Step {
  const write = async (store: ListStore) => {
    await store.drop(fileOf(id));
    await (addresses ? store.rewrite(id, addresses.packed, null) : store.drop(id));
  };
  return { write: (transaction) => new ListStore(transaction).locked(write) };
}
