// Reads and decompresses the files on a list, as Sidereal does, and does nothing else. It is plain JavaScript
// because its whole process is timed.
import { readFileSync } from "node:fs";
import { loadZstd, reusedMemory } from "../../dist/base/zstd.js";

const zstd = await loadZstd();
const allocate = reusedMemory();
for (const path of readFileSync(process.argv[2], "utf8").split("\n")) {
  zstd.decompress(readFileSync(path), 2 ** 28, allocate);
}
const { user, system } = process.cpuUsage();
console.error((user + system) / 1e6);
