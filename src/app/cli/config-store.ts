// How commands read the store that a config names.
import { existsSync, statSync } from "node:fs";
import { SiderealError } from "../../base/errors.js";
import type { Page, PageQuery } from "../../base/page.js";
import { type Database, isUnmade, type OpenOptions, openDatabase } from "../../store/database/database.js";
import { isPostgresUrl, storeName } from "../../store/database/location.js";
import { loadConfig } from "../config/load-config.js";

export const PAGE_SIZE = 200;

type Work<T> = (database: Database) => Promise<T>;

/** Reads nothing else of the config, so no sink's secret need be at hand. */
async function storeOf(config: string): Promise<string> {
  return (await loadConfig(config, { only: ["store"] })).store;
}

async function withDatabase<T>(location: string, work: Work<T>, options?: OpenOptions): Promise<T> {
  const database = await openDatabase(location, { mustExist: true, ...options });
  return work(database).finally(() => database.close());
}

export async function withStore(config: string, work: Work<void>): Promise<void> {
  const location = await storeOf(config);
  if (!isPostgresUrl(location) && !existsSync(location)) {
    const hint = "`sidereal run` makes it. If a daemon is running, give its config with --config.";
    throw new SiderealError("store_unavailable", `Cannot open ${storeName(location)}: there is no such file`, { hint });
  }
  return withDatabase(location, work);
}

/** Gives undefined, and creates nothing, where no daemon has made a store. */
export async function withStoreIfAny<T>(config: string, work: Work<T>, options?: OpenOptions): Promise<T | undefined> {
  const location = await storeOf(config);
  const isMade = isPostgresUrl(location) || (existsSync(location) && statSync(location).size > 0);
  if (!isMade) return undefined;
  return withDatabase(location, work, options).catch((error: unknown) => {
    if (isUnmade(error)) return undefined;
    throw error;
  });
}

/** The items of each page of a list in turn, newest first. */
export async function* pagesOf<T>(list: (query: PageQuery) => Promise<Page<T>>): AsyncGenerator<T[]> {
  let before: string | undefined;
  do {
    const page = await list({ limit: PAGE_SIZE, before });
    yield page.items;
    before = page.next;
  } while (before !== undefined);
}
