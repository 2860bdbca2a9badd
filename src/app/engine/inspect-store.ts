import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { type Database, isPostgresUrl, openDatabase } from "../../store/database.js";
import { formatOf, STORE_FORMAT } from "../../store/migrate.js";
import { OutboxStore } from "../../store/outbox-store.js";
import { strandedAdvice } from "../../watch/outbox/outbox.js";
import type { Config } from "../config/config-schema.js";
import { type Finding, failure } from "./finding.js";
import { Inventory } from "./inventory.js";

/** PostgreSQL's `undefined_table`. */
const NO_TABLE = "42P01";

/** An error, unless the file can be written or made. */
export function unwritable(subject: string, path: string): Finding | undefined {
  const refuse = (reason: string): Finding => ({
    status: "error",
    subject,
    detail: `Cannot write ${path}: ${reason}`,
    mistake: true,
  });
  if (!existsSync(dirname(path))) return refuse("its folder does not exist");
  if (existsSync(path) && statSync(path).isDirectory()) return refuse("it is a folder");
  try {
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
    return undefined;
  } catch {
    return refuse("this user is not allowed to");
  }
}

/** Opens the store as it is, for reading. It gives none back if `run` would first create or migrate it. */
export async function inspectStore(config: Config): Promise<{ findings: Finding[]; database?: Database }> {
  const { store } = config;
  const note = (status: Finding["status"], detail: string): Finding => ({ status, subject: "store", detail });
  const fresh = { findings: [note("ok", "is new: `sidereal run` will set it up")] };
  if (!isPostgresUrl(store)) {
    const problem = unwritable("store", store);
    if (problem) return { findings: [problem] };
    if (!existsSync(store) || statSync(store).size === 0) return fresh;
  }
  let database: Database | undefined;
  try {
    database = await openDatabase(store, { mustExist: true, readOnly: true });
    const format = await formatOf(database);
    if (format < STORE_FORMAT) {
      await database.close();
      const detail = `has format ${format}, which \`sidereal run\` will bring to ${STORE_FORMAT}. Its contents were not checked`;
      return { findings: [note("warning", detail)] };
    }
    const { resources } = await Inventory.load(database, config);
    const stranded = await new OutboxStore(database).stranded(Object.keys(resources.sinks));
    const warnings = stranded.map((left) => note("warning", strandedAdvice(left)));
    return { findings: [note("ok", `has format ${format}`), ...warnings], database };
  } catch (error) {
    await database?.close();
    return Object(Object(error).cause).code === NO_TABLE ? fresh : { findings: [failure("store", error)] };
  }
}
