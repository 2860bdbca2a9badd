// A store holds the URLs and secrets of sinks, so only its owner may read it.
import { chmodSync, closeSync, existsSync, lstatSync, openSync, realpathSync, type Stats } from "node:fs";

/** The endings of a SQLite database's files. SQLite gives a side file that it makes the mode of the main one. */
export const FILE_ENDINGS = ["", "-wal", "-shm", "-journal"];

const OWNER_BITS = 0o700;
const OTHERS_BITS = 0o077;

/** Makes the file, empty, unless it is there. */
export function createPrivately(path: string): void {
  // Closing any descriptor of a file drops the process's locks on it, so one that is in use must not be opened.
  if (existsSync(path)) return;
  try {
    closeSync(openSync(path, "a", 0o600));
  } catch {
    // SQLite fails in the same way, and reports it.
  }
}

/**
 * The files of a database that others than their owner may use. SQLite follows a link to the main file and keeps the
 * side files beside its target. It follows no link in a side file's place, and neither does this.
 */
export function exposedFiles(path: string): { name: string; stats: Stats }[] {
  // Windows has no such modes.
  if (process.platform === "win32" || !existsSync(path)) return [];
  const main = realpathSync(path);
  return FILE_ENDINGS.flatMap((ending) => {
    const name = main + ending;
    const stats = lstatSync(name, { throwIfNoEntry: false });
    return stats?.isFile() && (stats.mode & OTHERS_BITS) !== 0 ? [{ name, stats }] : [];
  });
}

/** Takes away the access of group and others. Another user's files are left, since that user may rely on it. */
export function tighten(path: string, isDatabase: () => boolean): void {
  const own = exposedFiles(path).filter(({ stats }) => stats.uid === process.geteuid?.());
  if (own.length === 0 || !isDatabase()) return;
  for (const { name, stats } of own) {
    try {
      chmodSync(name, stats.mode & OWNER_BITS);
    } catch {
      // A side file may have gone, or the file system may be read-only. `sidereal check` reports what stays open.
    }
  }
}
