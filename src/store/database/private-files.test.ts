import { chmodSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { tempDir } from "../../../test/support/temp-dir.js";
import { resolveConfig } from "../../app/config/resolve-config.js";
import { inspectStore } from "../../app/health/inspect/inspect-store.js";
import { copyStore } from "../copy-store.js";
import { openDatabase } from "./database.js";

const PRIVATE = { "store.db": "600", "store.db-shm": "600", "store.db-wal": "600" };

let folder: string;
let path: string;
beforeEach(() => {
  folder = tempDir();
  path = join(folder, "store.db");
});

const modeOf = (file) => (statSync(file).mode & 0o777).toString(8);
const modes = () => Object.fromEntries(readdirSync(folder).map((name) => [name, modeOf(join(folder, name))]));

async function open(location, options = {}) {
  const database = await openDatabase(location, options);
  onTestFinished(() => database.close());
}

/** A store that anyone may read, and that another connection keeps open with its side files. */
async function exposedStore() {
  await (await openDatabase(path)).close();
  chmodSync(path, 0o644);
  const other = new Sqlite(path);
  onTestFinished(() => void other.close());
  other.exec("create table notes (text)");
  expect(Object.values(modes())).toEqual(["644", "644", "644"]);
}

function linkTo(target) {
  const link = join(tempDir(), "link.db");
  symlinkSync(target, link);
  return link;
}

test.each([
  ["its path", () => path],
  ["a path that ends in a line break", () => `${path}\n`],
  ["a link to where it is to be", () => linkTo(path)],
])("a new store and its side files are private, given %s", async (_, location) => {
  await open(location());
  expect(modes()).toEqual(PRIVATE);
});

test.each([
  ["its path", () => path],
  ["a link", () => linkTo(path)],
])("a store that others could read is made private, given %s", async (_, location) => {
  await exposedStore();
  await open(location());
  expect(modes()).toEqual(PRIVATE);
});

test("a read-only store is copied to a private file, and is not made writable", async () => {
  await (await openDatabase(path)).close();
  chmodSync(path, 0o444);
  await copyStore(path, join(folder, "copy.db"));
  expect(modes()).toMatchObject({ "store.db": "400", "copy.db": "600" });
});

test("another user's store opens and keeps its mode, of which a check warns", async () => {
  await exposedStore();
  const user = vi.spyOn(process, "geteuid").mockReturnValue(statSync(path).uid + 1);
  onTestFinished(() => user.mockRestore());
  const { findings, database } = await inspectStore(await resolveConfig({ store: path }, { directory: folder }));
  await database.close();
  expect(Object.values(modes())).toEqual(["644", "644", "644"]);
  expect(findings).toContainEqual(
    expect.objectContaining({ status: "warning", detail: expect.stringContaining("store.db is open to other users") }),
  );
});

test("a file that is no database keeps its mode, whether a link to it stands for the store or for a side file", async () => {
  const notes = join(tempDir(), "notes.txt");
  writeFileSync(notes, "Something else altogether");
  chmodSync(notes, 0o644);
  await expect(openDatabase(linkTo(notes))).rejects.toThrow("not a database");

  await (await openDatabase(path)).close();
  chmodSync(path, 0o644);
  symlinkSync(notes, `${path}-journal`);
  await openDatabase(path).then(
    (database) => database.close(),
    () => "SQLite may refuse the link",
  );
  expect([modeOf(path), modeOf(notes)]).toEqual(["600", "644"]);
});
