import { onTestFinished } from "vitest";
import {
  ContractError,
  defineContract,
  payroll,
  type Sandbox,
  type SandboxOptions,
  startSandbox,
} from "../../src/sandbox/index.js";

/** 2026-01-01T00:00:00Z, in Unix seconds. */
export const START_TIME = 1_767_225_600;
const DAY_SECONDS = 86_400;

/** A sandbox that closes ledgers on demand, and stops when the test ends. */
export async function testSandbox(options: SandboxOptions = {}) {
  const sandbox = await startSandbox({ startTime: START_TIME, ...options });
  onTestFinished(() => sandbox.stop());
  return sandbox;
}

/** A configured payroll in lumens, by default with funds for 1,000 periods. Closes one ledger. */
export async function deployPayroll(
  sandbox: Sandbox,
  { period = 60, amounts = [100n, 250n], funds }: { period?: number | bigint; amounts?: bigint[]; funds?: bigint } = {},
) {
  const owner = sandbox.createAccount();
  const token = sandbox.deployAsset();
  const recipients = amounts.map((amount) => ({ address: sandbox.createAccount().publicKey(), amount }));
  const id = sandbox.deploy(payroll, { args: [owner.publicKey()] });
  await sandbox.call(owner, id, "configure", [owner.publicKey(), token, recipients, period]);
  sandbox.fund(id, funds ?? 1000n * amounts.reduce((sum, amount) => sum + amount));
  return { id, owner, token, recipients, firstDue: Number(await sandbox.view(id, "next_due")) };
}

/** Accepts every call, so that a repeat shows. `bump` counts by window id; `tick` takes no arguments. */
export const counter = defineContract({
  events: { Bumped: { prefix: ["bumped"], data: { window: "string", count: "u32" } } },
  functions: {
    bump: {
      inputs: { window: "string" },
      output: "u32",
      run(env, window: string) {
        const count = (env.get<number>(["count", window]) ?? 0) + 1;
        env.set(["count", window], count);
        env.set("total", (env.get<number>("total") ?? 0) + 1);
        env.publish("Bumped", { window, count });
        return count;
      },
    },
    tick: {
      output: "u32",
      run(env) {
        env.set("total", (env.get<number>("total") ?? 0) + 1);
        return env.get("total");
      },
    },
    count: {
      inputs: { window: "string" },
      output: "u32",
      run: (env, window: string) => env.get(["count", window]) ?? 0,
    },
    total: { output: "u32", run: (env) => env.get("total") ?? 0 },
  },
});

/** `distribute` refuses with error 1000 until 24 hours after its last success. */
export const cooldown = defineContract({
  errors: { TooSoon: 1000 },
  functions: {
    distribute: {
      run(env) {
        if (env.ledger.closeTime < (env.get<number>("last") ?? 0) + DAY_SECONDS) throw new ContractError(1000);
        env.set("last", env.ledger.closeTime);
        env.set("total", (env.get<number>("total") ?? 0) + 1);
      },
    },
    total: { output: "u32", run: (env) => env.get("total") ?? 0 },
  },
});

/** What a worker must not or cannot call: `act` needs a user's authorization, and `boom` panics. */
export const guarded = defineContract({
  functions: {
    act: { inputs: { user: "address" }, run: (env, user: string) => env.requireAuth(user) },
    boom: {
      run() {
        throw new Error("boom");
      },
    },
  },
});

/** The faults of a provider whose node records no classic events, and which hides getLedgers. */
export const transactionsOnly = () => ({
  classicEvents: false,
  onRequest: ({ method }) =>
    method === "getLedgers" ? { error: { code: -32601, message: "method not found" } } : undefined,
});
