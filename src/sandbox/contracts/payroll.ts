import { type ContractEnv, ContractError, type ScriptedContract } from "../scripted/contract.js";

const MAX_RECIPIENTS = 20;
const WEEK_SECONDS = 604_800n;

const errors = {
  AlreadyConfigured: 1,
  NotConfigured: 2,
  NotDue: 3,
  InsufficientBalance: 4,
  InvalidConfig: 5,
  InvalidAmount: 6,
  NotOwner: 7,
};

interface Recipient {
  address: string;
  amount: bigint;
}

interface Config {
  owner: string;
  period: bigint;
  recipients: Recipient[];
  token: string;
}

function configured<T>(env: ContractEnv, key: string): T {
  const value = env.get<T>(key);
  if (value === undefined) throw new ContractError(errors.NotConfigured);
  return value;
}

const config = (env: ContractEnv) => configured<Config>(env, "Config");
const nextDue = (env: ContractEnv) => configured<bigint>(env, "NextDue");
const totalOf = (recipients: Recipient[]) => recipients.reduce((sum, { amount }) => sum + amount, 0n);

function requireFunds(env: ContractEnv, token: string, amount: bigint): void {
  if (env.call<bigint>(token, "balance", [env.address]) < amount) throw new ContractError(errors.InsufficientBalance);
}

function stayAlive(env: ContractEnv, period: bigint): void {
  const ledgers = Number((2n * period + WEEK_SECONDS) / 5n);
  env.extendTtl(ledgers, ledgers);
}

/**
 * The payroll of `contracts/payroll`, with the same functions, events and errors.
 *
 * @example
 * const id = sandbox.deploy(payroll, { args: [owner.publicKey()] });
 */
export const payroll: ScriptedContract = {
  errors,
  structs: {
    Recipient: { address: "address", amount: "i128" },
    Config: { owner: "address", period: "u64", recipients: { vec: "Recipient" }, token: "address" },
  },
  events: { Disbursed: { prefix: ["disbursed"], data: { due: "u64", next_due: "u64", total: "i128" } } },
  functions: {
    __constructor: { inputs: { owner: "address" }, run: (env, owner: string) => env.set("Owner", owner) },
    configure: {
      inputs: { owner: "address", token: "address", recipients: { vec: "Recipient" }, period: "u64" },
      run(env, owner: string, token: string, recipients: Recipient[], period: bigint) {
        env.requireAuth(owner);
        if (env.get("Owner") !== owner) throw new ContractError(errors.NotOwner);
        if (env.get("Config")) throw new ContractError(errors.AlreadyConfigured);
        const firstDue = BigInt(env.ledger.closeTime) + period;
        const isPayable = recipients.every(({ amount }) => amount > 0n) && totalOf(recipients) < 2n ** 127n;
        const isSized = recipients.length >= 1 && recipients.length <= MAX_RECIPIENTS;
        if (!isPayable || !isSized || period === 0n || firstDue >= 2n ** 64n)
          throw new ContractError(errors.InvalidConfig);
        env.set("Config", { owner, period, recipients, token });
        env.set("NextDue", firstDue);
        stayAlive(env, period);
      },
    },
    fund: {
      inputs: { from: "address", amount: "i128" },
      run(env, from: string, amount: bigint) {
        env.requireAuth(from);
        const { token } = config(env);
        if (amount <= 0n) throw new ContractError(errors.InvalidAmount);
        env.call(token, "transfer", [from, env.address, amount]);
      },
    },
    withdraw: {
      inputs: { amount: "i128" },
      run(env, amount: bigint) {
        const { owner, token } = config(env);
        env.requireAuth(owner);
        if (amount <= 0n) throw new ContractError(errors.InvalidAmount);
        requireFunds(env, token, amount);
        env.call(token, "transfer", [env.address, owner, amount]);
      },
    },
    config: { output: "Config", run: config },
    next_due: { output: "u64", run: nextDue },
    disburse: {
      output: "i128",
      run(env) {
        const { token, recipients, period } = config(env);
        const due = nextDue(env);
        if (env.ledger.closeTime < due) throw new ContractError(errors.NotDue);
        const total = totalOf(recipients);
        requireFunds(env, token, total);
        env.set("NextDue", due + period);
        for (const { address, amount } of recipients) env.call(token, "transfer", [env.address, address, amount]);
        stayAlive(env, period);
        env.publish("Disbursed", { due, next_due: due + period, total });
        return total;
      },
    },
  },
};
