// The occurrences that the three catalogs should give, from the SDK's full decode. Nothing here comes from src/.
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { Asset, contract, StrKey, xdr } from "@stellar/stellar-sdk";
import { expectedError, expectedNestedCalls, returnValueOf } from "./call-oracle.js";
import { baseAccount, fields, hex, operationArgs, scVal, strKey, text, textOf } from "./oracle-values.js";

// The SDK embeds the asset contract's spec without exporting it. It predates `trust`.
const { SAC_SPEC } = await import(new URL("./bindings/sac-spec.js", import.meta.resolve("@stellar/stellar-sdk")).href);
export const assetSignatures = new Map<string, { name: string; type: string }[]>([
  ...new contract.Spec(SAC_SPEC).funcs().map((entry) => [entry.toJson().name, entry.toJson().inputs]),
  ["trust", [{ name: "addr", type: "address" }]],
]);

const toid = (ledger, tx, op) => `${BigInt(ledger) * 2n ** 32n + BigInt(tx * 4096 + op)}`.padStart(19, "0");
const capitalised = (name) => name[0].toUpperCase() + name.slice(1);
const encodingOf = (string) => (isUtf8(string.bytes) ? "utf8" : "hex");
const base64 = (value) => value.toXdr("base64");

function asV1(envelope) {
  if (!envelope.v0) return envelope.feeBump?.tx.innerTx.v1.tx ?? envelope.v1.tx;
  const { sourceAccountEd25519, timeBounds, ...rest } = envelope.v0.tx;
  return new xdr.Transaction({
    ...rest,
    sourceAccount: xdr.MuxedAccount.keyTypeEd25519(sourceAccountEd25519),
    cond: timeBounds ? xdr.Preconditions.precondTime(timeBounds) : xdr.Preconditions.precondNone(),
    ext: xdr.TransactionExt.v0(),
  });
}

export function hashOf(envelope, passphrase) {
  const tagged = xdr.TransactionSignaturePayloadTaggedTransaction;
  const body = envelope.feeBump
    ? tagged.envelopeTypeTxFeeBump(envelope.feeBump.tx)
    : tagged.envelopeTypeTx(asV1(envelope));
  return createHash("sha256")
    .update(createHash("sha256").update(passphrase).digest())
    .update(body.toXdr())
    .digest("hex");
}

/** A LedgerCloseMeta's stamp, and its transactions in apply order as `{ hash, envelope, result, meta }`. */
export function openLedger(closeMeta, passphrase: string) {
  const { ledgerHeader, txSet, txProcessing } = closeMeta.value;
  const envelopes =
    txSet.txs ??
    txSet.v1TxSet.phases.flatMap(
      (phase) => phase.v0Components?.flatMap(({ value }) => value.txs) ?? phase.value.executionStages.flat(2),
    );
  const byHash = new Map(envelopes.map((envelope) => [hashOf(envelope, passphrase), envelope]));
  const transactions = txProcessing.map(({ result, txApplyProcessing }) => {
    const hash = hex(result.transactionHash).slice(2);
    return { hash, envelope: byHash.get(hash), result: result.result, meta: txApplyProcessing };
  });
  const { ledgerSeq, scpValue } = ledgerHeader.header;
  return { sequence: ledgerSeq, closeTime: Number(scpValue.closeTime), transactions };
}

const statusOf = ({ result }) => (/^tx(FeeBumpInner)?Success$/.test(result.result.type) ? "SUCCESS" : "FAILED");

function numberEvents({ sequence, transactions }) {
  const counts = new Map<string, number>();
  const numbered = transactions.flatMap((tx, index) => {
    const { v3, v4 } = tx.meta;
    const places = { beforeAllTxs: [0, 0], afterTx: [index + 1, 4095], afterAllTxs: [1048575, 0] };
    const byOperation = v4?.operations.map(({ events }) => events) ?? [v3?.sorobanMeta?.events ?? []];
    return [
      ...byOperation.flatMap((events, op) => events.map((event) => ({ event, place: [index + 1, op], isFee: false }))),
      ...(v4?.events ?? []).map(({ stage, event }) => ({
        event,
        place: places[stage.name.replace("transactionEventStage", "").replace(/^./, (it) => it.toLowerCase())],
        isFee: true,
      })),
    ].map(({ place, ...rest }) => {
      const prefix = toid(sequence, place[0], place[1]);
      const count = counts.get(prefix) ?? 0;
      counts.set(prefix, count + 1);
      const contractId = rest.event.contractId
        ? StrKey.encodeContract(Buffer.from(hex(rest.event.contractId).slice(2), "hex"))
        : "";
      return { ...rest, tx, contractId, id: `${prefix}-${`${count}`.padStart(10, "0")}` };
    });
  });
  return numbered.sort((a, b) => (a.id < b.id ? -1 : 1));
}

const partiesOf = new Map(
  Object.entries({
    transfer: ["from", "to"],
    mint: ["to"],
    burn: ["from"],
    clawback: ["from"],
    approve: ["from", "spender"],
    set_admin: ["admin"],
    set_authorized: ["id"],
    fee: ["from"],
  }),
);

function assetData(name, data) {
  const entry = (key) => data.map?.find((it) => textOf(it.key) === key)?.val;
  const typed = (value, type) => (value?.type === type ? scVal(value) : undefined);
  if (name === "set_admin") return { new_admin: typed(data, "scvAddress") };
  if (name === "set_authorized") return { authorize: typed(data, "scvBool") };
  if (name === "approve") {
    const [amount, until] = data.vec?.length === 2 ? data.vec : [entry("amount"), entry("live_until_ledger")];
    return { amount: typed(amount, "scvI128"), expiration_ledger: typed(until, "scvU32") };
  }
  const amount = typed(entry("amount") ?? data, "scvI128");
  if (!data.map || (name !== "transfer" && name !== "mint")) return { amount };
  const id = entry("to_muxed_id") ?? xdr.ScVal.scvVoid();
  const types = { scvU64: "id", scvString: "text", scvBytes: "bytes", scvVoid: null };
  const encoding = id.type === "scvString" ? encodingOf(id.str) : id.type === "scvBytes" ? "hex" : null;
  return { amount, to_muxed_id: scVal(id), to_muxed_id_type: types[id.type], to_muxed_id_encoding: encoding };
}

const derived = new Map<string, string>();
function contractOf(asset, passphrase) {
  const key = `${asset} ${passphrase}`;
  if (!/^(native|\w{1,12}:G\w{55})$/.test(asset)) return undefined;
  if (!derived.has(key)) {
    const [code, issuer] = asset.split(":");
    // The SDK's Asset rewrites the code "xlm" in capitals, so the code is put back.
    const value = issuer ? Object.assign(new Asset(code, issuer), { code }) : Asset.native();
    derived.set(key, value.contractId(passphrase));
  }
  return derived.get(key);
}

function assetReading(name, { topics, data }, contractId, passphrase) {
  const parties = partiesOf.get(name);
  if (!parties) return undefined;
  const addresses = topics.slice(1);
  const asset = name !== "fee" && addresses.at(-1)?.str ? scVal(addresses.pop()) : null;
  const claimed = name === "fee" ? "native" : asset;
  if (claimed !== null && contractOf(claimed, passphrase) !== contractId) return undefined;
  if (addresses.length === 2 && ["mint", "clawback", "set_authorized"].includes(name)) addresses.shift();
  if (addresses.length !== parties.length || addresses.some(({ type }) => type !== "scvAddress")) return undefined;
  const args = {
    ...Object.fromEntries(parties.map((party, index) => [party, scVal(addresses[index])])),
    ...(name !== "fee" && { asset }),
    ...assetData(name, data),
  };
  const schema = name.split("_").map(capitalised).join("") + ("to_muxed_id" in args ? "Muxed" : "");
  return Object.values(args).includes(undefined) ? undefined : { schema, args };
}

function callReading(host, source) {
  if (!host.invokeContract) {
    const name = host.type.replace("hostFunctionType", "");
    return { name, schema: name, address: source, args: host.wasm ? { wasm: hex(host.wasm) } : fields(host.value) };
  }
  const { contractAddress, functionName, args } = host.invokeContract;
  return contractCallReading(strKey(contractAddress), text(functionName), args);
}

function contractCallReading(address, name, args) {
  const inputs = assetSignatures.get(name);
  const fits =
    inputs?.length === args.length && inputs?.every(({ type }, at) => args[at].type === `scv${capitalised(type)}`);
  const values = args.map(scVal);
  const named = fits ? Object.fromEntries(inputs.map((input, at) => [input.name, values[at]])) : { values };
  return { name, schema: fits ? name : null, address, args: named };
}

function memoOf({ type, value, text: bytes }) {
  const kind = type.replace("memo", "").toLowerCase();
  if (kind === "none" || kind === "id") return { type: kind, value: value ?? null, encoding: null };
  if (kind === "text") return { type: kind, value: text(bytes), encoding: encodingOf(bytes) };
  return { type: kind, value: hex(value), encoding: "hex" };
}

/** Every occurrence of what `openLedger` gives, failed ones too, in order. */
export function expectedOccurrences(ledger, passphrase: string, { nested = false } = {}) {
  const block = { number: ledger.sequence, timestamp: ledger.closeTime };
  const invoked = ledger.transactions.flatMap((applied, index) => {
    const { sourceAccount, memo, operations } = asV1(applied.envelope);
    const source = baseAccount(sourceAccount);
    const feeSource = baseAccount(applied.envelope.feeBump?.tx.feeSource ?? sourceAccount);
    const status = statusOf(applied);
    const failure = status === "FAILED" && { error: expectedError(applied) };
    const tx = { hash: applied.hash, status, source, feeSource, memo: memoOf(memo), ...failure };
    return operations.flatMap(({ sourceAccount: own, body }, op) => {
      const id = toid(ledger.sequence, index + 1, op);
      const address = own ? baseAccount(own) : source;
      const host = body.invokeHostFunctionOp?.hostFunction;
      if (host) {
        const returned = failure ? undefined : returnValueOf(applied);
        const own = { ...callReading(host, address), ...(returned && { result: scVal(returned) }) };
        const inner = nested && !failure ? expectedNestedCalls(applied, host, address) : [];
        return [
          { id: `${id}-call`, kind: "function_call", ...own, block, tx },
          ...inner.map(({ number, callee, name, args, result, caller, depth }) => {
            const reading = { ...contractCallReading(callee, name, args), result: scVal(result), caller, depth };
            return { id: `${id}-call-${number}`, kind: "function_call", ...reading, block, tx };
          }),
        ];
      }
      const name = capitalised(body.type);
      return { id: `${id}-op`, kind: "operation", name, schema: name, address, args: operationArgs(body), block, tx };
    });
  });
  const events = numberEvents(ledger).map(({ id, event, contractId, tx, isFee }) => {
    const { topics, data } = event.body.v0;
    const name = textOf(topics[0]) ?? "";
    const typed =
      event.type.name === "contract" ? assetReading(name, event.body.v0, contractId, passphrase) : undefined;
    const { schema, args } = typed ?? { schema: null, args: { topics: topics.map(scVal), data: scVal(data) } };
    const about = isFee ? { hash: tx.hash } : { hash: tx.hash, status: statusOf(tx) };
    return { id, kind: "event", name, schema, address: contractId, args, block, tx: about };
  });
  const ofKind = (wanted) => invoked.filter(({ kind }) => kind === wanted);
  return [...ofKind("function_call"), ...ofKind("operation"), ...events];
}

/** What getEvents and getTransactions would answer for the same ledger. Only a host function's occurrences need the meta. */
export function rpcItems(ledger) {
  return {
    events: numberEvents(ledger).map(({ id, event, contractId, tx }) => ({
      id,
      type: event.type.name,
      contractId,
      txHash: tx.hash,
      ...(event.body.v0.topics.length > 0 && { topic: event.body.v0.topics.map(base64) }),
      value: base64(event.body.v0.data),
      inSuccessfulContractCall: statusOf(tx) === "SUCCESS",
    })),
    transactions: ledger.transactions.map((tx, index) => ({
      status: statusOf(tx),
      txHash: tx.hash,
      applicationOrder: index + 1,
      envelopeXdr: base64(tx.envelope),
      resultXdr: base64(tx.result),
      resultMetaXdr: asV1(tx.envelope).operations.some(({ body }) => body.invokeHostFunctionOp) ? base64(tx.meta) : "",
    })),
  };
}
