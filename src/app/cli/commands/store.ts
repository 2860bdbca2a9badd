import type { Command } from "commander";
import { copyStore } from "../../../store/copy-store.js";
import { storeName } from "../../../store/database/location.js";
import { say } from "../output/say.js";

export function define(command: Command): void {
  command
    .command("copy")
    .description("copy a store as it is at one moment; a daemon may go on using it")
    .argument("<from>", "a SQLite file or a postgres:// URL")
    .argument("<to>", "a new file, or the URL of an empty PostgreSQL database")
    .action(async (from: string, to: string) => {
      const { live } = await copyStore(from, to);
      say(`Copied ${storeName(from)} to ${storeName(to)}.`);
      if (!live) return;
      say("A daemon is using the original. Stop it before one starts on the copy, or both will fire the same windows.");
    });
}
