import { cpus, totalmem } from "node:os";
import { corpusPath, hasCorpus } from "../test/support/corpus.js";
import { pinnedCore } from "./support/processes.js";
import { formatRow, type Row, whole } from "./support/row.js";

const ON_CORPUS = [
  "transfers",
  "all-payments",
  "jsonl",
  "backfill",
  "payments",
  "monitors",
  "addresses",
  "threads",
  "memory",
  "outbox",
  "startup",
  "quota",
];
const ON_SANDBOX = ["latency", "workers", "idle", "downloads", "outage", "arrears", "week"];
const ON_LARGE_STORES = ["scores", "prune", "burst", "lists", "search", "replay"];
const NAMES = [...ON_CORPUS, ...ON_SANDBOX, ...ON_LARGE_STORES];
/** These take under ten minutes together, on two cores. The others run by name, or with `all`. */
const BY_DEFAULT = new Set(["transfers", "all-payments", "jsonl", "quota", "outbox", "startup", "latency"]);

const asked = process.argv.slice(2);
const unknown = asked.find((name) => name !== "all" && !NAMES.includes(name));
if (unknown) {
  console.error(`There is no benchmark ${unknown}. The benchmarks are ${NAMES.join(", ")}, or all.`);
  process.exit(2);
}
// The exit handlers stop the children and remove the files.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${whole(totalmem() / 2 ** 30)} GiB`;
console.log(`Node ${process.versions.node} on ${process.platform} ${process.arch}, ${machine}`);
if (!pinnedCore) console.log("There is no taskset, so one-core rows count CPU time on any core.");

const chosen = asked.length > 0 ? asked : NAMES.filter((name) => BY_DEFAULT.has(name));
const names = asked.includes("all") ? NAMES : chosen;
const skipped = hasCorpus ? [] : names.filter((name) => ON_CORPUS.includes(name));
const rows: Row[] = [];
const startedAt = performance.now();
for (const name of names.filter((each) => !skipped.includes(each))) {
  console.log(`\n[${name}]`);
  const { measure }: { measure: () => AsyncIterable<Row> } = await import(`./rows/${name}.js`);
  for await (const row of measure()) {
    process.stdout.write(formatRow(row));
    rows.push(row);
  }
}

const targets = rows.flatMap(({ target }) => target ?? []);
const seconds = whole((performance.now() - startedAt) / 1000);
console.log(`\n${targets.filter(({ met }) => met).length} of ${targets.length} targets met, in ${seconds} s.`);
if (skipped.length > 0) {
  console.error(`Not run: ${skipped.join(", ")}. They need the corpus of mainnet ledgers, which is not at`);
  console.error(`${corpusPath()}. Set SIDEREAL_CORPUS to its folder.`);
  process.exitCode = 1;
}
