// What `deliveries` and `sinks` share.
import { type Database, openDatabase } from "../../store/database/database.js";
import { loadConfig } from "../config/load-config.js";
import { type Format, openPrinter } from "./output/printer.js";

/** Reads nothing else of the config, so no sink's secret need be at hand. */
export async function withStore(config: string, work: (database: Database) => Promise<void>): Promise<void> {
  const { store } = await loadConfig(config, { only: ["store"] });
  const database = await openDatabase(store, { mustExist: true });
  await work(database).finally(() => database.close());
}

export function printerOf<T>(keys: readonly (keyof T & string)[], format: Format | undefined) {
  return openPrinter<T>({ format, columns: keys.map((key) => ({ header: key, value: (row) => row[key] })) });
}
