// What the recorder asks of a release, and the tests ask again of today's code. All of it is public interface.

import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runInThisContext } from "node:vm";
import type * as Library from "../../src/index.js";
import { corpusPath } from "../support/corpus.js";
import { operator, PASSPHRASE } from "./scene.js";

type Product = typeof Library;

/** The variables of a recording's config. */
export function environment(places: { store: string; rpc: string; hook: string }) {
  return {
    STORE: places.store,
    RPC_URL: places.rpc,
    HOOK_URL: places.hook,
    SIDEREAL_OPERATOR_SECRET: operator.secret(),
  };
}

/** Makes an export of loose files from ledgers in base64. */
export function writeLedgers(directory: string, ledgers: readonly string[]): string {
  mkdirSync(directory, { recursive: true });
  for (const [index, ledger] of ledgers.entries()) {
    writeFileSync(join(directory, `${index}.xdr`), Buffer.from(ledger, "base64"));
  }
  return directory;
}

export function parseLines(jsonl: string): any[] {
  return jsonl
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** `buildArgs` is given as source text, which is its identity, and which a compiler must not lay out anew. */
export function revisionHashes({ parseWorker, revisionsOf }: Product, { buildArgs, ...fields }: any): string[] {
  const worker = parseWorker(buildArgs ? { ...fields, buildArgs: runInThisContext(buildArgs) } : fields);
  return revisionsOf(worker).map(({ hash }) => hash);
}

async function occurrencesIn({ scan }: Product, options: Library.ScanOptions) {
  const found: Library.Occurrence[] = [];
  for await (const occurrence of scan(options)) found.push(occurrence);
  return found;
}

/** An id with enough beside it to show that it still names the same thing. */
const identify = ({ id, kind, name, tx }: Library.Occurrence) => `${id} ${kind} ${name} ${tx.hash.slice(0, 8)}`;

export async function occurrenceIds(product: Product, ledgers: string, contract: string): Promise<string[]> {
  const source = { paths: [ledgers], network: PASSPHRASE };
  const catalogs = await occurrencesIn(product, source);
  const own = await occurrencesIn(product, { ...source, addresses: [contract] });
  return [...new Set([...catalogs, ...own].map(identify))].sort();
}

function digestOf(lines: readonly string[]) {
  return { count: lines.length, sha256: createHash("sha256").update(lines.join("\n")).digest("hex") };
}

/** Digests of the ids and fingerprints of real ledgers, which the project cannot keep. */
export async function corpusDigests(product: Product) {
  const { BackfillRunner, InMemoryVerdictSink, openExport } = product;
  const recent = { paths: [corpusPath("galexie-pubnet")], from: 63092982, to: 63092984 };
  const older = { paths: [corpusPath("ledgers/pubnet")], network: "mainnet" };
  const all = [...(await occurrencesIn(product, older)), ...(await occurrencesIn(product, recent))];

  // A release may come to report more: events that it derives for fees and classic operations, or other kinds.
  const ofKind = (kind: string) => all.filter((occurrence) => occurrence.kind === kind);
  const invoking = new Set(ofKind("function_call").map(({ tx }) => tx.hash));
  const contractEvents = ofKind("event").filter(({ name, tx }) => name !== "fee" && invoking.has(tx.hash));

  const sink = new InMemoryVerdictSink();
  const range = { startLedger: recent.from, endLedger: recent.to + 1 };
  await new BackfillRunner({ reader: await openExport(recent.paths), range, windowSize: 2, sink }).run();
  return {
    operations: digestOf(ofKind("operation").map(identify)),
    calls: digestOf(ofKind("function_call").map(identify)),
    contractEvents: digestOf(contractEvents.map(identify)),
    activity: digestOf((await sink.all()).map(({ fingerprint }) => fingerprint).sort()),
  };
}
