// Small ledgers for tests, built with the SDK alone, so that they share no mistake with the scanner.
import { createHash } from "node:crypto";
import { Address, Asset, Networks, nativeToScVal, Operation, StrKey, xdr } from "@stellar/stellar-sdk";

export const testPassphrase: string = Networks.TESTNET;

const sha256 = (data: string | Uint8Array) => createHash("sha256").update(data).digest();
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
const base64 = (value) => Buffer.from(value.toXdr()).toString("base64");

/** A G address that depends only on the name. */
export const account = (name: string | number) => StrKey.encodeEd25519PublicKey(sha256(`account ${name}`));
/** A C address that depends only on the name. */
export const contract = (name: string | number) => StrKey.encodeContract(sha256(`contract ${name}`));

export function muxed(address: string, id: bigint) {
  const payload = Buffer.concat([StrKey.decodeEd25519PublicKey(address), Buffer.alloc(8)]);
  payload.writeBigUInt64BE(id, 32);
  return StrKey.encodeMed25519PublicKey(payload);
}

export const sc = {
  symbol: (text: string) => xdr.ScVal.scvSymbol(text),
  string: (text: string | Uint8Array) => xdr.ScVal.scvString(text),
  address: (address: string) => new Address(address).toScVal(),
  i128: (value: bigint) => nativeToScVal(value, { type: "i128" }),
  u32: (value: number) => xdr.ScVal.scvU32(value),
  u64: (value: bigint) => xdr.ScVal.scvU64(value),
  vec: (...items: xdr.ScVal[]) => xdr.ScVal.scvVec(items),
  /** Symbol keys, in the order given. */
  map: (fields: Record<string, xdr.ScVal>) =>
    xdr.ScVal.scvMap(Object.entries(fields).map(([key, val]) => new xdr.ScMapEntry({ key: sc.symbol(key), val }))),
};

export interface TestEvent {
  contract?: string;
  topics: xdr.ScVal[];
  data?: xdr.ScVal;
  type?: "contract" | "system";
}

export interface TestTransaction {
  source?: string;
  operations: xdr.Operation[];
  /** The events of each operation. Kept by meta v4, and the first operation's by v3, unless the transaction failed. */
  events?: TestEvent[][];
  failed?: boolean;
  /** In XDR-JSON: `{ text: "hi" }`, `{ id: "7" }`. */
  memo?: unknown;
  /** Wraps it in a fee bump. */
  feeSource?: string;
  envelopeVersion?: 0 | 1;
  /** Charged at first, 100 by default, and partly refunded. Meta v4 reports both as events. */
  fee?: bigint;
  refund?: bigint;
  /** The resource fee that the envelope declares, and how much of it the fee extension of meta v4 says was used. */
  resourceFee?: { declared: bigint; used?: bigint };
  /** Operation results in XDR-JSON: `{ op_inner: { account_merge: { success: "5" } } }`. None by default. */
  results?: unknown[];
  /** LedgerEntryChanges in XDR-JSON: of the charge, of each operation, after the transaction and after all of them. */
  changes?: { fee?: unknown[]; operations?: unknown[][]; after?: unknown[]; afterAll?: unknown[] };
}

export interface TestLedgerOptions {
  sequence?: number;
  /** Unix seconds; by default 5 s a ledger. */
  closeTime?: number;
  /** Of the LedgerCloseMeta: protocols 19, 22 and 23. */
  version?: 0 | 1 | 2;
  metaVersion?: 0 | 1 | 2 | 3 | 4;
  protocol?: number;
  networkPassphrase?: string;
  /** In apply order. The set holds them in another. */
  transactions?: TestTransaction[];
}

export const call = (contractId: string, name: string, args: xdr.ScVal[] = [], source?: string) =>
  Operation.invokeContractFunction({ contract: contractId, function: name, args, source });

/** An event of an asset's own contract: `assetEvent("transfer", [from, to], sc.i128(5n))`. */
export function assetEvent(name: string, addresses: string[], data, asset = Asset.native(), network = testPassphrase) {
  const topics = [sc.symbol(name), ...addresses.map(sc.address)];
  if (name !== "fee") topics.push(sc.string(asset.toString()));
  return { contract: asset.contractId(network), topics, data };
}

const eventJson = ({ contract, topics, data = xdr.ScVal.scvVoid(), type = "contract" }: TestEvent) => ({
  ext: "v0",
  contract_id: contract ?? null,
  type,
  body: { v0: { topics: topics.map((topic) => topic.toJson()), data: data.toJson() } },
});

function sorobanDataOf({ resourceFee }: TestTransaction) {
  if (!resourceFee) return "v0";
  const resources = {
    footprint: { read_only: [], read_write: [] },
    instructions: 0,
    disk_read_bytes: 0,
    write_bytes: 0,
  };
  return { v1: { ext: "v0", resources, resource_fee: `${resourceFee.declared}` } };
}

function feeExtensionOf({ resourceFee }: TestTransaction) {
  if (resourceFee?.used === undefined) return "v0";
  const refundable = { total_refundable_resource_fee_charged: "0", rent_fee_charged: "0" };
  return { v1: { ext: "v0", total_non_refundable_resource_fee_charged: `${resourceFee.used}`, ...refundable } };
}

function envelopeOf(tx: TestTransaction, seqNum: string, network: string) {
  const source = tx.source ?? account("source");
  const signatures = [{ hint: "01020304", signature: "ab".repeat(64) }];
  const operations = tx.operations.map((operation) => operation.toJson());
  const shared = { fee: 100, seq_num: seqNum, memo: tx.memo ?? "none", operations, ext: sorobanDataOf(tx) };
  const time = { min_time: "0", max_time: "4000000000" };
  const v1 = { source_account: source, cond: { time }, ...shared };
  const hashOf = (tagged) => {
    const payload = { network_id: hex(sha256(network)), tagged_transaction: tagged };
    return hex(sha256(xdr.TransactionSignaturePayload.fromJson(payload).toXdr()));
  };
  const innerHash = hashOf({ tx: v1 });
  if (tx.feeSource) {
    const bump = { fee_source: tx.feeSource, fee: "400", inner_tx: { tx: { tx: v1, signatures } }, ext: "v0" };
    return { json: { tx_fee_bump: { tx: bump, signatures } }, hash: hashOf({ tx_fee_bump: bump }), innerHash };
  }
  if (tx.envelopeVersion !== 0) return { json: { tx: { tx: v1, signatures } }, hash: innerHash, innerHash };
  const v0 = { source_account_ed25519: hex(StrKey.decodeEd25519PublicKey(source)), time_bounds: time, ...shared };
  return { json: { tx_v0: { tx: v0, signatures } }, hash: innerHash, innerHash };
}

function resultOf(tx: TestTransaction, innerHash: string) {
  const fee_charged = `${(tx.fee ?? 100n) - (tx.refund ?? 0n)}`;
  const inner = { fee_charged, result: { [tx.failed ? "tx_failed" : "tx_success"]: tx.results ?? [] }, ext: "v0" };
  if (!tx.feeSource) return inner;
  const code = tx.failed ? "tx_fee_bump_inner_failed" : "tx_fee_bump_inner_success";
  return { ...inner, result: { [code]: { transaction_hash: innerHash, result: inner } } };
}

function metaOf(tx: TestTransaction, version: number, refundStage: string, network: string) {
  const changes = [{ removed: { account: { account_id: account("changed") } } }];
  const emitted = tx.failed ? [] : tx.operations.map((_, index) => (tx.events?.[index] ?? []).map(eventJson));
  const operations = emitted.map((_, index) => ({ changes: tx.changes?.operations?.[index] ?? changes }));
  if (version === 0) return { v0: operations };
  if (version === 1) return { v1: { tx_changes: changes, operations } };
  const v2 = { tx_changes_before: changes, operations, tx_changes_after: tx.changes?.after ?? changes };
  if (version === 2) return { v2 };
  const diagnostic_events = (tx.events ?? [])
    .flat()
    .map((event) => ({ in_successful_contract_call: !tx.failed, event: eventJson(event) }));
  if (version === 3) {
    const soroban = { ext: "v0", events: emitted[0] ?? [], return_value: "void", diagnostic_events };
    return { v3: { ext: "v0", ...v2, soroban_meta: tx.events ? soroban : null } };
  }
  const address = tx.feeSource ?? tx.source ?? account("source");
  const payer = address.startsWith("M")
    ? StrKey.encodeEd25519PublicKey(StrKey.decodeMed25519PublicKey(address).subarray(0, 32))
    : address;
  const fee = (stage, amount) =>
    amount ? [{ stage, event: eventJson(assetEvent("fee", [payer], sc.i128(amount), Asset.native(), network)) }] : [];
  return {
    v4: {
      ext: "v0",
      ...v2,
      operations: emitted.map((events, index) => ({ ext: "v0", ...operations[index], events })),
      soroban_meta: tx.events ? { ext: feeExtensionOf(tx), return_value: "void" } : null,
      events: [...fee("before_all_txs", tx.fee ?? 100n), ...fee(refundStage, -(tx.refund ?? 0n))],
      diagnostic_events,
    },
  };
}

function headerOf(sequence: number, closeTime: number, protocol: number) {
  const zero = "00".repeat(32);
  const header = {
    ledger_version: protocol,
    previous_ledger_hash: hex(sha256(`ledger ${sequence - 1}`)),
    scp_value: { tx_set_hash: zero, close_time: `${closeTime}`, upgrades: [], ext: "basic" },
    tx_set_result_hash: zero,
    bucket_list_hash: zero,
    ledger_seq: sequence,
    total_coins: "0",
    fee_pool: "0",
    inflation_seq: 0,
    id_pool: "0",
    base_fee: 100,
    base_reserve: 5_000_000,
    max_tx_set_size: 1000,
    skip_list: [zero, zero, zero, zero],
    ext: "v0",
  };
  return { hash: hex(sha256(`ledger ${sequence}`)), header, ext: "v0" };
}

/** The set holds the envelopes in reverse, spread over both phases and, in v2, over stages and clusters. */
function setOf(version: number, previous_ledger_hash: string, applied: unknown[]) {
  const txs = applied.toReversed();
  if (version === 0) return { previous_ledger_hash, txs };
  const part = (remainder: number) => txs.filter((_, index) => index % 4 === remainder);
  const component = (base_fee, txs) => ({ txset_comp_txs_maybe_discounted_fee: { base_fee, txs } });
  const second =
    version === 1
      ? { v0: [component(null, part(1)), component("100", [...part(2), ...part(3)])] }
      : { v1: { base_fee: "100", execution_stages: [[part(1), part(2)], [part(3)]] } };
  return { v1: { previous_ledger_hash, phases: [{ v0: [component("100", part(0))] }, second] } };
}

/** A LedgerCloseMeta, with its bytes and its transactions' hashes in apply order. */
export function buildLedger(options: TestLedgerOptions = {}) {
  const { sequence = 1000, version = 2, networkPassphrase = testPassphrase, transactions = [] } = options;
  const { closeTime = 1_700_000_000 + sequence * 5, metaVersion = version + 2 } = options;
  const envelopes = transactions.map((tx, index) => envelopeOf(tx, `${sequence * 1e4 + index}`, networkPassphrase));
  const ledger_header = headerOf(sequence, closeTime, options.protocol ?? [19, 22, 23][version]);
  const tx_processing = transactions.map((tx, index) => ({
    result: { transaction_hash: envelopes[index].hash, result: resultOf(tx, envelopes[index].innerHash) },
    fee_processing: tx.changes?.fee ?? [],
    tx_apply_processing: metaOf(tx, metaVersion, version === 2 ? "after_all_txs" : "after_tx", networkPassphrase),
    ...(version === 2 && { ext: "v0", post_tx_apply_fee_processing: tx.changes?.afterAll ?? [] }),
  }));
  const body = {
    ledger_header,
    tx_set: setOf(
      version,
      ledger_header.header.previous_ledger_hash,
      envelopes.map(({ json }) => json),
    ),
    tx_processing,
    upgrades_processing: [],
    scp_info: [],
    ...(version > 0 && { ext: "v0", total_byte_size_of_live_soroban_state: "0", evicted_keys: [] }),
    ...(version === 1 && { unused: [] }),
  };
  const meta = xdr.LedgerCloseMeta.fromJson({ [`v${version}`]: body });
  const hashes = envelopes.map(({ hash }) => hash);
  const transactionItems = meta.value.txProcessing.map((applied, index) => ({
    status: transactions[index].failed ? "FAILED" : "SUCCESS",
    txHash: hashes[index],
    applicationOrder: index + 1,
    envelopeXdr: base64(xdr.TransactionEnvelope.fromJson(envelopes[index].json)),
    resultXdr: base64(applied.result.result),
    resultMetaXdr: base64(applied.txApplyProcessing),
  }));
  return { sequence, closeTime, meta, bytes: Buffer.from(meta.toXdr()), hashes, transactionItems };
}

/** A ledger with only the events that its meta holds, which are all that the SDK's decode has. */
export function asRecorded(ledger) {
  const { sequence, closeTime, transactions, envelopes } = ledger;
  return { sequence, closeTime, transactions, envelopes, events: ledger.recordedEvents ?? ledger.events };
}

/** The bytes of a LedgerCloseMetaBatch, before compression. */
export function buildBatch(ledgers: { sequence: number; meta: xdr.LedgerCloseMeta }[]) {
  const batch = new xdr.LedgerCloseMetaBatch({
    startSequence: ledgers[0].sequence,
    endSequence: ledgers[ledgers.length - 1].sequence,
    ledgerCloseMetas: ledgers.map(({ meta }) => meta),
  });
  return Buffer.from(batch.toXdr());
}
