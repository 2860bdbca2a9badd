import { Asset, xdr } from "@stellar/stellar-sdk";
import {
  accountKey,
  addBalance,
  addressOf,
  firstSequence,
  loadAccount,
  loadTrustline,
  reserveFor,
  saveAccount,
  saveTrustline,
  spendable,
  trustlineKey,
} from "../accounts.js";
import { results } from "../results.js";
import type { Overlay } from "../state.js";
import type { Movement } from "./asset-events.js";

const MAX_SIGNERS = 20;

interface OperationContext {
  /** Thrown away unless the operation succeeds. */
  state: Overlay;
  source: string;
  account: xdr.AccountEntry;
  moved(movement: Movement): void;
}

/** Undefined for an asset code that the network would not accept. */
function readAsset(asset: xdr.Asset): Asset | undefined {
  try {
    return Asset.fromOperation(asset);
  } catch {
    return undefined;
  }
}

const muxedIdOf = (account: xdr.MuxedAccount) =>
  account.type === "keyTypeMuxedEd25519" ? xdr.ScVal.scvU64(account.med25519.id) : undefined;

/** The result of an operation that can be judged without ledger state; success if nothing is wrong so far. */
export function checkClassic(body: xdr.OperationBody, source: string): xdr.OperationResult {
  switch (body.type) {
    case "createAccount": {
      const { startingBalance, destination } = body.value;
      return results.createAccount(startingBalance < 0n || addressOf(destination) === source ? "Malformed" : "Success");
    }
    case "payment":
      return results.payment(body.value.amount > 0n && readAsset(body.value.asset) ? "Success" : "Malformed");
    case "changeTrust": {
      const { line, limit } = body.value;
      if (line.type === "assetTypePoolShare") return xdr.OperationResult.opNotSupported();
      const issuer = readAsset(xdr.Asset.fromXdr(line.toXdr()))?.issuer;
      return results.changeTrust(limit < 0n || !issuer || issuer === source ? "Malformed" : "Success");
    }
    case "setOptions":
      return checkOptions(body.value, source);
    case "accountMerge":
      return results.accountMerge(addressOf(body.value) === source ? "Malformed" : "Success");
    case "bumpSequence":
      return results.bumpSequence(body.value.bumpTo < 0n ? "BadSeq" : "Success");
    case "manageData":
      return results.manageData(/^[ -~]+$/.test(body.value.dataName.toString()) ? "Success" : "InvalidName");
    default:
      return xdr.OperationResult.opNotSupported();
  }
}

export const thresholdsOf = (op: xdr.SetOptionsOp) => [
  op.masterWeight,
  op.lowThreshold,
  op.medThreshold,
  op.highThreshold,
];

function checkOptions(op: xdr.SetOptionsOp, source: string): xdr.OperationResult {
  const key = op.signer?.key;
  if (op.inflationDest || op.setFlags || op.clearFlags || (key && key.type !== "signerKeyTypeEd25519")) {
    return xdr.OperationResult.opNotSupported();
  }
  if (thresholdsOf(op).some((value) => (value ?? 0) > 255)) return results.setOptions("ThresholdOutOfRange");
  const isOwnKey = key && addressOf(xdr.PublicKey.publicKeyTypeEd25519(key.ed25519)) === source;
  return results.setOptions(isOwnKey || (op.signer?.weight ?? 0) > 255 ? "BadSigner" : "Success");
}

/** Applies an operation that `checkClassic` has passed. */
export function applyClassic(body: xdr.OperationBody, context: OperationContext): xdr.OperationResult {
  switch (body.type) {
    case "createAccount":
      return createAccount(body.value, context);
    case "payment":
      return payment(body.value, context);
    case "changeTrust":
      return changeTrust(body.value, context);
    case "setOptions":
      return setOptions(body.value, context);
    case "accountMerge":
      return accountMerge(body.value, context);
    case "bumpSequence":
      if (body.value.bumpTo > context.account.seqNum) {
        saveAccount(context.state, context.source, { seqNum: body.value.bumpTo });
      }
      return results.bumpSequence("Success");
    case "manageData":
      return manageData(body.value, context);
    default:
      return xdr.OperationResult.opNotSupported();
  }
}

function createAccount(op: xdr.CreateAccountOp, context: OperationContext) {
  const { state, source } = context;
  const to = addressOf(op.destination);
  if (loadAccount(state, to)) return results.createAccount("AlreadyExist");
  if (op.startingBalance < reserveFor(0)) return results.createAccount("LowReserve");
  if (addBalance(state, source, Asset.native(), -op.startingBalance)) return results.createAccount("Underfunded");
  saveAccount(state, to, { balance: op.startingBalance, seqNum: firstSequence(state.sequence) });
  context.moved({ asset: Asset.native(), from: source, to, amount: op.startingBalance });
  return results.createAccount("Success");
}

function payment(op: xdr.PaymentOp, context: OperationContext) {
  const { state, source } = context;
  const asset = Asset.fromOperation(op.asset);
  const to = addressOf(op.destination);
  if (to !== asset.issuer && !loadAccount(state, to)) return results.payment("NoDestination");
  const credit = addBalance(state, to, asset, op.amount);
  if (credit) return results.payment(credit === "full" ? "LineFull" : "NoTrust");
  const debit = addBalance(state, source, asset, -op.amount);
  if (debit) return results.payment(debit === "noTrust" ? "SrcNoTrust" : "Underfunded");
  context.moved({ asset, from: source, to, amount: op.amount, muxedId: muxedIdOf(op.destination) });
  return results.payment("Success");
}

const canAffordSubEntry = (account: xdr.AccountEntry) => spendable(account) >= reserveFor(1) - reserveFor(0);

function changeTrust({ line, limit }: xdr.ChangeTrustOp, { state, source, account }: OperationContext) {
  const asset = Asset.fromOperation(xdr.Asset.fromXdr(line.toXdr()));
  const existing = loadTrustline(state, source, asset);
  if (existing ? limit < existing.balance : limit === 0n) return results.changeTrust("InvalidLimit");
  if (limit === 0n) {
    state.remove(trustlineKey(source, asset));
    saveAccount(state, source, { numSubEntries: account.numSubEntries - 1 });
    return results.changeTrust("Success");
  }
  if (!asset.issuer || !loadAccount(state, asset.issuer)) return results.changeTrust("NoIssuer");
  if (!existing) {
    if (!canAffordSubEntry(account)) return results.changeTrust("LowReserve");
    saveAccount(state, source, { numSubEntries: account.numSubEntries + 1 });
  }
  saveTrustline(state, source, asset, existing?.balance ?? 0n, limit);
  return results.changeTrust("Success");
}

function manageData({ dataName, dataValue }: xdr.ManageDataOp, { state, source, account }: OperationContext) {
  const { accountId, numSubEntries } = account;
  const key = xdr.LedgerKey.data(new xdr.LedgerKeyData({ accountId, dataName }));
  const exists = state.get(key) !== undefined;
  if (!dataValue) {
    if (!exists) return results.manageData("NameNotFound");
    state.remove(key);
    saveAccount(state, source, { numSubEntries: numSubEntries - 1 });
    return results.manageData("Success");
  }
  if (!exists) {
    if (!canAffordSubEntry(account)) return results.manageData("LowReserve");
    saveAccount(state, source, { numSubEntries: numSubEntries + 1 });
  }
  const entry = new xdr.DataEntry({ accountId, dataName, dataValue, ext: xdr.DataEntryExt.v0() });
  state.put(key, xdr.LedgerEntryData.data(entry));
  return results.manageData("Success");
}

function setOptions(op: xdr.SetOptionsOp, { state, source, account }: OperationContext) {
  const signers = account.signers.filter(({ key }) => !op.signer?.key.equals(key));
  if (op.signer?.weight) signers.push(op.signer);
  signers.sort((a, b) => Buffer.compare(a.key.toXdr(), b.key.toXdr()));
  const added = signers.length - account.signers.length;
  if (signers.length > MAX_SIGNERS) return results.setOptions("TooManySigners");
  if (added > 0 && !canAffordSubEntry(account)) return results.setOptions("LowReserve");
  saveAccount(state, source, {
    signers,
    numSubEntries: account.numSubEntries + added,
    homeDomain: op.homeDomain ?? account.homeDomain,
    thresholds: account.thresholds.value.map((old, index) => thresholdsOf(op)[index] ?? old),
  });
  return results.setOptions("Success");
}

function accountMerge(destination: xdr.MuxedAccount, context: OperationContext) {
  const { state, source, account } = context;
  const to = addressOf(destination);
  if (!loadAccount(state, to)) return results.accountMerge("NoAccount");
  if (account.numSubEntries > account.signers.length) return results.accountMerge("HasSubEntries");
  if (account.seqNum >= firstSequence(state.sequence)) return results.accountMerge("SeqnumTooFar");
  if (addBalance(state, to, Asset.native(), account.balance)) return results.accountMerge("DestFull");
  state.remove(accountKey(source));
  context.moved({ asset: Asset.native(), from: source, to, amount: account.balance, muxedId: muxedIdOf(destination) });
  return results.accountMerge("Success", account.balance);
}
