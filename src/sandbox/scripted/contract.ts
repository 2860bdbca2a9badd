import type { xdr } from "@stellar/stellar-sdk";

/** A type in a contract's spec: a built-in name such as `u32` or `address`, a struct or union's name, or a compound. */
/**
 * A name is `bool`, `u32` to `u256`, `i32` to `i256`, `timepoint`, `duration`, `bytes`, `string`, `symbol`, `address`,
 * `muxed_address`, `void` or `val`, or else one of the contract's `structs` or `unions`.
 */
export type ContractType =
  | string
  | { vec: ContractType }
  | { option: ContractType }
  | { map: [ContractType, ContractType] }
  | { tuple: ContractType[] }
  | { bytesN: number };

export type Fields = Record<string, ContractType>;

/** What a running contract can do. Addresses are StrKeys, and integers of 64 bits and more are bigints. */
export interface ContractEnv {
  readonly address: string;
  readonly ledger: { sequence: number; closeTime: number };
  /** Each key is a persistent entry. Values are whole numbers, bigints, text, booleans, bytes, arrays and objects. */
  get<T>(key: unknown): T | undefined;
  set(key: unknown, value: unknown): void;
  remove(key: unknown): void;
  requireAuth(address: string): void;
  /** Calls another contract. If that throws, its changes and events are undone. */
  call<T>(contractId: string, name: string, args: unknown[]): T;
  /** Emits one of the contract's declared events. */
  publish(name: string, params: Record<string, unknown>): void;
  /** Emits anything. */
  emit(topics: xdr.ScVal[], data: xdr.ScVal): void;
  /** Gives `ledgers` of life to the instance, the code and the entries used so far, if they have `threshold` or less. */
  extendTtl(threshold: number, ledgers: number): void;
  /** Counts instructions, as though the call had done heavy work. */
  spend(instructions: number): void;
}

export interface ContractFunction {
  inputs?: Fields;
  output?: ContractType;
  /** Arguments come in the order of `inputs`. A `ContractError` is a refusal; anything else thrown is a trap. */
  run(env: ContractEnv, ...args: never[]): unknown;
}

interface ContractEventType {
  /** Up to two fixed topics. */
  prefix: string[];
  topics?: Fields;
  data?: Fields;
  /** Default `map`. */
  format?: "map" | "vec" | "single";
}

export interface ScriptedContract {
  /** `__constructor` runs at deployment. */
  functions: Record<string, ContractFunction>;
  errors?: Record<string, number>;
  structs?: Record<string, Fields>;
  /** Each case lists the types of its values. A value is `{ tag, values }`. */
  unions?: Record<string, Record<string, ContractType[]>>;
  events?: Record<string, ContractEventType>;
}

/** A contract's deliberate refusal, which callers see as `Error(Contract, #code)`. */
export class ContractError extends Error {
  constructor(readonly code: number) {
    super(`Error(Contract, #${code})`);
  }
}
