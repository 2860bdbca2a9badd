import { type Keypair, Memo } from "@stellar/stellar-sdk";
import { deployWasmPayroll, payroll, type Sandbox } from "../../sandbox/index.js";
import { encodeMuxedContract } from "../../sandbox/ledger/muxed-contract.js";
import type { ConfigInput } from "../config/config-schema.js";

const XLM = 10_000_000n;
/** Five ledgers, so that a score has its twenty windows within the story. */
const PERIOD_SECONDS = 25;
const MEMOS = ["invoice 2041", "rent", "café & croissants", "<b>not markup</b>"];
/** A contract that takes deposits for many customers, and tells them apart by the id in a W address. */
const CUSTODIAN = new Uint8Array(32).fill(7);

export const NETWORK = "sandbox";

/** The accounts and contracts of the demo. Its keys are made for the run and live only in memory. */
export class Stage {
  readonly operator: Keypair;
  readonly backstopOperator: Keypair;
  private readonly payers: Keypair[];
  private readonly activeFrom: number;

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly contracts: { id: string; token: string; firstDue: number },
  ) {
    this.operator = sandbox.createAccount();
    this.backstopOperator = sandbox.createAccount();
    this.activeFrom = sandbox.latest.sequence + 1;
    this.payers = [1, 2, 3].map(() => sandbox.createAccount(10_000_000n * XLM));
  }

  static async set(sandbox: Sandbox, host: "scripted" | "wasm"): Promise<Stage> {
    const owner = sandbox.createAccount(100_000_000n * XLM);
    const { id, token } =
      host === "wasm"
        ? await deployWasmPayroll(sandbox, owner)
        : { id: sandbox.deploy(payroll, { args: [owner.publicKey()] }), token: sandbox.deployAsset() };
    const recipients = [120n, 80n].map((units) => ({
      address: sandbox.createAccount().publicKey(),
      amount: units * XLM,
    }));
    await sandbox.call(owner, id, "configure", [owner.publicKey(), token, recipients, PERIOD_SECONDS]);
    await sandbox.call(owner, id, "fund", [owner.publicKey(), 99_000_000n * XLM]);
    return new Stage(sandbox, { id, token, firstDue: Number(await sandbox.view(id, "next_due")) });
  }

  /** Queues a payment, or now and then a deposit. About one in four is large enough for the monitor. */
  async addTraffic(step: number): Promise<void> {
    const [from, to] = [step, step + 1].map((index) => this.payers[index % this.payers.length]);
    if (!from || !to) return;
    const cents = BigInt(1_000 + ((step * 7_919) % 50_000) + (step % 4 === 0 ? 250_000 : 0));
    const stroops = (cents * XLM) / 100n;
    if (step % 7 === 0) {
      const customer = encodeMuxedContract({ contractId: CUSTODIAN, id: BigInt(step) });
      await this.sandbox.invoke(from, this.contracts.token, "transfer", [from.publicKey(), customer, stroops]);
    } else {
      const memo = Memo.text(MEMOS[Math.floor(step / 4) % MEMOS.length] ?? "");
      await this.sandbox.pay(from, to.publicKey(), stroops, { memo });
    }
  }

  /** The operator's daemon runs the payroll, unless it is `away`. The backstop's verifies it and covers it. */
  config(store: string, part: "operator" | "away" | "backstop"): ConfigInput {
    const { id, token, firstDue } = this.contracts;
    const schedule = {
      kind: "interval",
      everyMs: PERIOD_SECONDS * 1000,
      startAt: firstDue * 1000,
      timezone: "UTC",
    } as const;
    const worker = {
      id: "payroll",
      network: NETWORK,
      operator: this.operator.publicKey(),
      targetContractId: id,
      functionName: "disburse",
      trigger: { kind: "time", schedule },
      activeFrom: this.activeFrom,
      catchUp: "fire-all",
      // The backstop's call must land before the next window opens, which would otherwise be credited with it.
      latencyBoundLedgers: 2,
      graceLedgers: 1,
      notDueErrors: [3] as number[],
      limits: { dailyFeeStroops: Number(10_000n * XLM) },
      role: part === "backstop" ? "verify" : "run",
    } as const;
    const backstop = {
      subscriptionId: "payroll-cover",
      workerId: "payroll",
      tier: "time-insensitive",
      graceLedgers: 0,
    } as const;
    return {
      store,
      server: false,
      networks: {
        [NETWORK]: { passphrase: this.sandbox.networkPassphrase, rpc: [{ name: "local", url: this.sandbox.url }] },
      },
      monitors: [
        {
          id: "large-transfers",
          network: NETWORK,
          spec: { catalog: "stellar-asset" },
          select: { events: ["transfer"], addresses: [token] },
          where: `args.amount >= ${1_000n * XLM} && args.to != "${id}"`,
        },
        { id: "paydays", network: NETWORK, select: { events: ["disbursed"], addresses: [id] } },
      ],
      workers: part === "away" ? [] : [worker],
      backstops: part === "backstop" ? [backstop] : [],
    };
  }
}
