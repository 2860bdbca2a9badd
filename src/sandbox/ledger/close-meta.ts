import { xdr } from "@stellar/stellar-sdk";
import { sha256 } from "./bytes.js";
import type { Tx } from "./envelope.js";
import { type HeaderValue, stellarValue } from "./header-value.js";
import { BASE_FEE, NETWORK_SETTINGS } from "./settings/settings.js";

const ZERO_HASH = new xdr.Hash(new Uint8Array(32));

interface LedgerContents extends HeaderValue {
  sequence: number;
  rate: bigint;
  /** In apply order. */
  transactions: Tx[];
  txProcessing: xdr.TransactionResultMetaV1[];
}

/** Never the apply order, so that a reader who pairs envelopes with results by position is caught. */
function shuffle(applied: Tx[]): xdr.TransactionEnvelope[] {
  const sorted = applied.toSorted((a, b) => (a.hash < b.hash ? -1 : 1));
  if (sorted.every((tx, index) => tx === applied[index])) sorted.reverse();
  return sorted.map((tx) => tx.envelope);
}

function phases({ transactions, rate: baseFee }: LedgerContents): xdr.TransactionPhase[] {
  const txs = shuffle(transactions.filter((tx) => !tx.soroban));
  const cluster = shuffle(transactions.filter((tx) => tx.soroban));
  const component = new xdr.TxSetComponentTxsMaybeDiscountedFee({ baseFee, txs });
  const executionStages = cluster.length > 0 ? [[cluster]] : [];
  return [
    xdr.TransactionPhase.v0Components(
      txs.length > 0 ? [xdr.TxSetComponent.txsetCompTxsMaybeDiscountedFee(component)] : [],
    ),
    xdr.TransactionPhase.parallelTxsComponent(new xdr.ParallelTxsComponent({ baseFee, executionStages })),
  ];
}

export function buildCloseMeta(contents: LedgerContents): xdr.LedgerCloseMeta {
  const { txProcessing } = contents;
  const previousLedgerHash = contents.previous ? new xdr.Hash(Buffer.from(contents.previous.hash, "hex")) : ZERO_HASH;
  const txSet = xdr.GeneralizedTransactionSet.v1TxSet(
    new xdr.TransactionSetV1({ previousLedgerHash, phases: phases(contents) }),
  );
  const header = new xdr.LedgerHeader({
    ledgerVersion: contents.protocolVersion,
    previousLedgerHash,
    scpValue: stellarValue(contents, sha256(txSet.toXdr())),
    txSetResultHash: sha256(new xdr.TransactionResultSet({ results: txProcessing.map((each) => each.result) }).toXdr()),
    bucketListHash: ZERO_HASH,
    ledgerSeq: contents.sequence,
    totalCoins: 10n ** 18n,
    feePool: 0n,
    inflationSeq: 0,
    idPool: 0n,
    baseFee: Number(BASE_FEE),
    baseReserve: NETWORK_SETTINGS.baseReserve,
    maxTxSetSize: 1000,
    skipList: [ZERO_HASH, ZERO_HASH, ZERO_HASH, ZERO_HASH],
    ext: xdr.LedgerHeaderExt.v0(),
  });
  const ext = xdr.LedgerHeaderHistoryEntryExt.v0();
  return xdr.LedgerCloseMeta.v2(
    new xdr.LedgerCloseMetaV2({
      ext: xdr.LedgerCloseMetaExt.v0(),
      ledgerHeader: new xdr.LedgerHeaderHistoryEntry({ hash: sha256(header.toXdr()), header, ext }),
      txSet,
      txProcessing,
      upgradesProcessing: [],
      scpInfo: [],
      totalByteSizeOfLiveSorobanState: 0n,
      evictedKeys: [],
    }),
  );
}
