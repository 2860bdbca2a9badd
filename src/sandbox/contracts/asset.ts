import { type Asset, xdr } from "@stellar/stellar-sdk";
import { addBalance } from "../ledger/accounts.js";
import { assetOf, loadBalance, loadInstance, saveContractBalance } from "../ledger/contract-entries.js";
import { movementEvent } from "../ledger/operations/asset-events.js";
import { MAX_INT64 } from "../ledger/settings/settings.js";
import { address, demux, i128, scAddress, symbol, vec } from "../ledger/values.js";
import { ContractError, type ScriptedContract } from "../scripted/contract.js";
import type { Frame } from "../scripted/invocation.js";

const errors = {
  OperationNotSupportedError: 2,
  AccountMissingError: 6,
  NegativeAmountError: 8,
  AllowanceError: 9,
  BalanceError: 10,
  TrustlineMissingError: 13,
};

interface Allowance {
  amount: bigint;
  liveUntil: number;
}

const assetIn = (env: Frame): Asset => assetOf(loadInstance(env.storage, env.address));

function balance(env: Frame, holder: string): bigint {
  const asset = assetIn(env);
  if (holder === asset.issuer) return MAX_INT64;
  const held = loadBalance(env.storage, holder, asset, env.ledger.networkPassphrase);
  if (held !== undefined) return held;
  throw new ContractError(asset.issuer ? errors.TrustlineMissingError : errors.AccountMissingError);
}

function add(env: Frame, asset: Asset, holder: string, delta: bigint): void {
  const total = balance(env, holder) + delta;
  if (total < 0n) throw new ContractError(errors.BalanceError);
  if (!holder.startsWith("G")) saveContractBalance(env.storage, env.address, holder, total);
  else if (addBalance(env.storage, holder, asset, delta)) throw new ContractError(errors.BalanceError);
}

function move(env: Frame, from: string, destination: string, amount: bigint): void {
  if (amount < 0n) throw new ContractError(errors.NegativeAmountError);
  const asset = assetIn(env);
  const muxed = demux(scAddress(destination));
  const to = muxed?.base ?? destination;
  add(env, asset, from, -amount);
  add(env, asset, to, amount);
  const muxedId = muxed && xdr.ScVal.scvU64(muxed.id);
  env.invocation.emit(movementEvent({ asset, from, to, amount, muxedId }, env.ledger.networkPassphrase));
}

function issuerIn(env: Frame): string {
  const { issuer } = assetIn(env);
  if (!issuer) throw new ContractError(errors.OperationNotSupportedError);
  return issuer;
}

function allowance(env: Frame, from: string, spender: string): Allowance {
  const granted = env.get<Allowance>(["Allowance", from, spender]);
  return granted && granted.liveUntil >= env.ledger.sequence ? granted : { amount: 0n, liveUntil: 0 };
}

/** The Stellar Asset Contract, over the balances of accounts, trustlines and contracts. */
export const assetContract: ScriptedContract = {
  errors,
  functions: {
    name: { output: "string", run: (env: Frame) => assetIn(env).toString() },
    symbol: { output: "string", run: (env: Frame) => (assetIn(env).issuer ? assetIn(env).code : "native") },
    decimals: { output: "u32", run: () => 7 },
    admin: { output: "address", run: issuerIn },
    balance: { inputs: { id: "address" }, output: "i128", run: balance },
    transfer: {
      inputs: { from: "address", to: "muxed_address", amount: "i128" },
      run(env: Frame, from: string, to: string, amount: bigint) {
        env.requireAuth(from);
        move(env, from, to, amount);
      },
    },
    mint: {
      inputs: { to: "address", amount: "i128" },
      run(env: Frame, to: string, amount: bigint) {
        env.requireAuth(issuerIn(env));
        move(env, issuerIn(env), to, amount);
      },
    },
    burn: {
      inputs: { from: "address", amount: "i128" },
      run(env: Frame, from: string, amount: bigint) {
        env.requireAuth(from);
        move(env, from, issuerIn(env), amount);
      },
    },
    allowance: {
      inputs: { from: "address", spender: "address" },
      output: "i128",
      run: (env: Frame, from: string, spender: string) => allowance(env, from, spender).amount,
    },
    approve: {
      inputs: { from: "address", spender: "address", amount: "i128", expiration_ledger: "u32" },
      run(env: Frame, from: string, spender: string, amount: bigint, liveUntil: number) {
        env.requireAuth(from);
        if (amount < 0n) throw new ContractError(errors.NegativeAmountError);
        if (amount > 0n && liveUntil < env.ledger.sequence) throw new ContractError(errors.AllowanceError);
        env.set(["Allowance", from, spender], { amount, liveUntil });
        const topics = [
          symbol("approve"),
          address(from),
          address(spender),
          xdr.ScVal.scvString(assetIn(env).toString()),
        ];
        env.emit(topics, vec(i128(amount), xdr.ScVal.scvU32(liveUntil)));
      },
    },
    transfer_from: {
      inputs: { spender: "address", from: "address", to: "address", amount: "i128" },
      run(env: Frame, spender: string, from: string, to: string, amount: bigint) {
        env.requireAuth(spender);
        const granted = allowance(env, from, spender);
        if (granted.amount < amount) throw new ContractError(errors.AllowanceError);
        env.set(["Allowance", from, spender], { ...granted, amount: granted.amount - amount });
        move(env, from, to, amount);
      },
    },
  },
};
