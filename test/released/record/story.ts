import { writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { Account, Asset, Memo, MuxedAccount } from "@stellar/stellar-sdk";
import { stringify } from "yaml";
import type { Engine } from "../../../src/index.js";
import type { Sandbox } from "../../../src/sandbox/index.js";
import { apiClient } from "../../support/api.js";
import { alice, bob, type Contracts, neighbour } from "../scene.js";
import { configOf, type Edition, resourcesOf } from "./installation.js";
import type { Release } from "./release.js";

/** The public interface does not say when a daemon has done all that it will in a ledger, so it is given time. */
const TIME_TO_ACT_MS = 700;

export interface Stage {
  release: Release;
  sandbox: Sandbox;
  contracts: Contracts;
  configPath: string;
  env: Record<string, string>;
}

/** The release's daemon, as an operator handles it. */
export class Operation {
  private engine: Engine | undefined;

  constructor(private readonly stage: Stage) {}

  async configure(edition: Edition) {
    const config = configOf(this.stage.contracts, edition);
    writeFileSync(this.stage.configPath, stringify(config, { aliasDuplicateObjects: false }));
    await this.engine?.reload();
  }

  async start() {
    const { release, configPath, env } = this.stage;
    this.engine = await release.library.run(configPath, { env });
    await delay(2 * TIME_TO_ACT_MS);
  }

  async stop() {
    await this.engine?.stop();
    this.engine = undefined;
  }

  problems() {
    return this.engine?.problems() ?? [];
  }

  async request(method: string, path: string, body?: unknown) {
    const answer = await apiClient(this.engine!.url!).send(method, path, { body });
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.text}`);
    return answer.body;
  }

  async advanceTo(ledger: number) {
    const { sandbox } = this.stage;
    while (sandbox.latest.sequence < ledger) {
      await sandbox.closeLedger();
      if (this.engine) await delay(TIME_TO_ACT_MS);
    }
  }

  async outageUntil(ledger: number) {
    await this.stop();
    await this.advanceTo(ledger);
    await this.start();
  }
}

/**
 * Runs a daemon through 34 ledgers, and leaves it running with a call in flight. The payroll is due in 1010, 1018, 1026
 * and 1034. No call could belong to two windows or lands in a condition ledger, so each verdict is a plain case.
 */
export async function tellStory(stage: Stage, daemon: Operation) {
  const { release, sandbox, contracts, configPath, env } = stage;
  const dollars = new Asset("USD", neighbour.publicKey());
  for (const holder of [alice, bob]) sandbox.fund(holder.publicKey(), 1_000_000n, dollars);

  // An outage longer than the node's history leaves a gap, and a window of unknown fate.
  await daemon.configure("first");
  await daemon.start();
  await daemon.stop();
  await sandbox.pay(alice, bob.publicKey(), 12_500_000n);
  await daemon.advanceTo(1008);
  sandbox.node.faults.retention = 4;
  await daemon.start();
  sandbox.node.faults.retention = undefined;

  await daemon.configure("full");
  for (const [kind, body] of resourcesOf(contracts)) await daemon.request("POST", `/v1/${kind}`, body);
  await daemon.request("DELETE", "/v1/backstops/dropped");
  await daemon.advanceTo(1011);
  await sandbox.invoke(alice, contracts.desk, "place", [1n, 2n ** 70n]);
  await daemon.advanceTo(1013);
  await daemon.configure("edited");
  const muxedBob = new MuxedAccount(new Account(bob.publicKey(), "0"), "18446744073709551615").accountId();
  await sandbox.pay(alice, muxedBob, 700n, { asset: dollars, memo: Memo.text("café 'n' \\ rent") });
  await daemon.advanceTo(1017);

  // The payroll is late.
  await daemon.outageUntil(1020);
  await daemon.advanceTo(1022);
  const [held] = (await daemon.request("GET", "/v1/windows?workerId=guarded")).items;
  const resolution = ["--as", "settled", "--by", "on-call", "--reason", "It's too late to matter"];
  await release.run(["claims", "resolve", held.windowId, ...resolution, "--config", configPath], env);
  const reenabling = { reenabledBy: "on-call", rationale: "The feeds should be back" };
  await daemon.request("POST", "/v1/workers/guarded/breaker/reenable", reenabling);
  await daemon.advanceTo(1023);
  await sandbox.invoke(bob, contracts.desk, "place", [2n ** 64n - 1n, 100n]);
  await daemon.advanceTo(1025);

  // The payroll is missed, and then made up.
  await sandbox.invoke(bob, sandbox.deployAsset(), "transfer", [bob.publicKey(), alice.publicKey(), 42n]);
  await daemon.outageUntil(1031);
  await daemon.advanceTo(1033);

  // Its last call is signed and journalled, and the node loses it.
  sandbox.node.faults.dropTransactions = true;
  await daemon.advanceTo(1034);
}
