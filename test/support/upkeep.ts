import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Address, xdr } from "@stellar/stellar-sdk";
import { resolveConfig } from "../../src/app/config/resolve-config.js";
import { inspect } from "../../src/app/health/inspect/inspect.js";
import { runHere } from "./cli.js";
import { eventually, localNetwork, testDaemon } from "./daemon.js";
import { storeLocation } from "./database.js";
import { testReceiver } from "./receiver.js";
import { tempDir } from "./temp-dir.js";

export const DAY = 86_400;
export const LEDGERS_A_DAY = DAY / 5;
export const XLM = 10_000_000;

/** The keys of a contract's instance and of the code that it has now. */
export function keysOf(sandbox, contractId) {
  const contract = new Address(contractId).toScAddress();
  const parts = {
    contract,
    key: xdr.ScVal.scvLedgerKeyContractInstance(),
    durability: xdr.ContractDataDurability.persistent,
  };
  const instance = xdr.LedgerKey.contractData(new xdr.LedgerKeyContractData(parts));
  const { executable } = sandbox.entry(instance).entry.data.value.val.value;
  const hash = executable.type === "contractExecutableWasm" && executable.value;
  return hash ? [instance, xdr.LedgerKey.contractCode(new xdr.LedgerKeyContractCode({ hash }))] : [instance];
}

/** An operator on a sandbox, with its daemons on one store and the commands that look at them. */
export async function testUpkeep(sandbox, operator = sandbox.createAccount()) {
  const receiver = await testReceiver();
  const directory = tempDir();
  const store = await storeLocation();
  const running = new Set<Awaited<ReturnType<typeof testDaemon>>>();
  const reports = [];
  const balance = () => Number(sandbox.balance(operator.publicKey()));
  const funds = balance();
  const sent = () => sandbox.node.count("sendTransaction");
  let sentBefore = 0;

  /** Until every daemon has finished with the latest ledger, or one has sent something. */
  const settle = () =>
    eventually(
      () =>
        sent() > sentBefore ||
        [...running].every(({ network }) => network.keeper.doneThrough >= sandbox.latest.sequence),
    ).toBe(true);
  const close = async (seconds = 15) => {
    sentBefore = sent();
    await sandbox.closeLedger({ seconds });
    await settle();
  };
  const configOf = (settings, input) => ({
    store,
    networks: localNetwork(sandbox, { notify: ["hook"], ...settings }),
    sinks: { hook: { type: "webhook", url: receiver.url } },
    ...input,
  });
  const configFile = (settings, input) => {
    const file = join(directory, "sidereal.json");
    writeFileSync(file, JSON.stringify(configOf(settings, input)));
    return file;
  };

  return {
    operator,
    reports,
    sent,
    close,
    balance,
    spent: () => funds - balance(),
    heard: (type = "operator.keep_alive_failed") =>
      receiver.requests.flatMap(({ json }) => (json.type === type ? [json.data] : [])),
    daysLeft: (contractId) =>
      Math.min(...keysOf(sandbox, contractId).map((key) => sandbox.entry(key).liveUntil - sandbox.latest.sequence)) /
      LEDGERS_A_DAY,
    start: async (settings = {}, input = {}, env = { SIDEREAL_OPERATOR_SECRET: operator.secret() }, signers = {}) => {
      sentBefore = sent();
      const engine = await testDaemon(sandbox, configOf(settings, input), { env, signers });
      engine.daemon.context.events.on("submission", (report) => reports.push(report));
      running.add(engine);
      await settle();
      const stop = () => {
        running.delete(engine);
        return engine.stop();
      };
      return { ...engine, stop };
    },
    /** Closes ledgers until two in a row have had nothing sent for them. */
    untilQuiet: async () => {
      for (let quiet = 0; quiet < 2; quiet = sent() > sentBefore ? 0 : quiet + 1) await close();
    },
    /** One ledger stands for the thousands in between, so these entries lose that many from their TTL. */
    pass: (seconds, keys) => {
      for (const key of keys) sandbox.entry(key).liveUntil -= Math.round(seconds / 5) - 1;
      return close(seconds);
    },
    check: async (settings = {}, input = {}) => {
      const found = [];
      for await (const one of inspect(await resolveConfig(configOf(settings, input), { directory }))) found.push(one);
      return found;
    },
    /** Writes a config on this store, and gives its path. */
    configFile,
    cost: async (settings = {}, input = {}, flags = []) => {
      const file = configFile(settings, input);
      const result = await runHere(["cost", "--config", file, ...flags]);
      const lines = result.stdout.split("\n").filter((line) => line.startsWith("{"));
      return { ...result, rows: lines.map((line) => JSON.parse(line)) };
    },
  };
}
