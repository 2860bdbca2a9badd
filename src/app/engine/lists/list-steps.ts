// The changes to whole lists, which are written together with the config or the resource that they belong to.
import { InputError } from "../../../base/errors.js";
import { type AddressSet, ENTRY_BYTES, MAX_LISTED } from "../../../decode/matching/address-set.js";
import { ListStore } from "../../../store/watch/list-store.js";
import type { Config } from "../../config/config-schema.js";
import type { EngineContext } from "../context.js";
import type { Step } from "../plan/plan.js";
import { ListCopy } from "./list-copy.js";

/** What a config last gave a list is kept as a list too. No id has a colon. */
const fileOf = (id: string) => `${id}:file`;

async function load(store: ListStore, id: string): Promise<AddressSet> {
  const copy = new ListCopy(id);
  await copy.catchUp(store);
  return copy.addresses;
}

/** Adds what the config has gained since it was last stored, and removes what it has lost. */
async function storeDifference(store: ListStore, id: string, given: AddressSet) {
  const before = await load(store, fileOf(id));
  const gained = before.filterPacked(given.packed, false);
  const lost = given.filterPacked(before.packed, false);
  const list = await load(store, id);
  const edit = { add: list.filterPacked(gained, false), remove: list.filterPacked(lost, true) };
  const [added, removed] = [edit.add.length / ENTRY_BYTES, edit.remove.length / ENTRY_BYTES];
  if (list.size + added - removed > MAX_LISTED) {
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
  const changes: Record<string, unknown>[] = [];
  const write = async (store: ListStore) => {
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
