import { readFileSync } from "node:fs";
import { Networks, xdr } from "@stellar/stellar-sdk";
import { loadZstd } from "../../src/base/zstd.js";
import { corpusPath, hasCorpus } from "./corpus.js";

export const readJson = (...path: string[]) => JSON.parse(readFileSync(corpusPath(...path), "utf8"));
export const manifest = hasCorpus ? readJson("MANIFEST.json") : [];
/** The manifest's entries for files of whole ledgers. */
export const ledgerFiles = manifest.filter(({ file }) => /^(ledgers|galexie-pubnet)\/.*\.xdr/.test(file));

export const passphraseOf = ({ passphrase, network }) =>
  passphrase ?? (network === "testnet" ? Networks.TESTNET : Networks.PUBLIC);

/** A file's content, decompressed. */
export async function bytesOf({ file }) {
  const stored = readFileSync(corpusPath(file));
  return file.includes(".zst") ? (await loadZstd()).decompress(stored, 2 ** 26) : stored;
}

/** A file's ledgers, as the SDK decodes them. */
export function sdkLedgers(file, bytes) {
  if (file.includes(".zst")) return xdr.LedgerCloseMetaBatch.fromXdr(bytes).ledgerCloseMetas;
  if (!file.includes("core-generated")) return [xdr.LedgerCloseMeta.fromXdr(bytes)];
  const ledgers = [];
  for (let rest = bytes; rest.length > 0; ) {
    const end = 4 + (rest.readUInt32BE(0) & 0x7fff_ffff);
    ledgers.push(xdr.LedgerCloseMeta.fromXdr(rest.subarray(4, end)));
    rest = rest.subarray(end);
  }
  return ledgers;
}
