import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../test/support/temp-dir.js";
import { openDatabase } from "../../store/database/database.js";
import { pagesOf, withStoreIfAny } from "./config-store.js";

test("a store that no daemon has made is left as it is", async () => {
  const directory = tempDir();
  const [config, store] = [join(directory, "sidereal.yaml"), join(directory, "own.db")];
  writeFileSync(config, "store: own.db");
  const read = () => withStoreIfAny(config, async () => "read");
  expect([await read(), existsSync(store)]).toEqual([undefined, false]);

  writeFileSync(store, "");
  expect([await read(), statSync(store).size]).toEqual([undefined, 0]);

  const daemons = await openDatabase(store);
  expect(await read().finally(() => daemons.close())).toBe("read");
});

test("every page of a list is read, also after an empty one", async () => {
  const pages = { first: { items: [3, 2], next: "b" }, b: { items: [], next: "c" }, c: { items: [1] } };
  const read = [];
  for await (const items of pagesOf(async ({ before = "first" }) => pages[before])) read.push(items);
  expect(read).toEqual([[3, 2], [], [1]]);
});
