import { randomInt } from "node:crypto";
import { cpSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command, Option } from "commander";
import { wholeNumber } from "../../src/app/cli/whole-number.js";
import { copyStore } from "../../src/store/copy-store.js";
import { chaos } from "./chaos.js";
import { postgresStore, sqliteStore } from "./shared-store.js";

const sizes = {
  full: {
    ledgers: 5_000,
    takeovers: 3,
    recoverAgain: true,
    leaseMs: 1_500,
    longGraceLedgers: 400,
    recoveryMs: 300_000,
    limitMinutes: 45,
    faults: {
      kill: 10,
      killSource: 10,
      killWhileFiring: 20,
      killWhileDelivering: 10,
      freezeSource: 15,
      freezeWithClaim: 12,
      freezeWhileSending: 8,
      database: 20,
      rpc: 65,
      sink: 30,
      surge: 12,
      outage: 3,
      flood: 8,
      refusal: 6,
      editArguments: 5,
      editTiming: 8,
    },
  },
  quick: {
    ledgers: 130,
    takeovers: 1,
    leaseMs: 800,
    longGraceLedgers: 200,
    allowForLoad: true,
    recoveryMs: 150_000,
    limitMinutes: 10,
    faults: {
      killSource: 1,
      killWhileFiring: 1,
      killWhileDelivering: 1,
      freezeSource: 1,
      freezeWithClaim: 2,
      freezeWhileSending: 1,
      database: 1,
      rpc: 3,
      sink: 1,
      surge: 1,
      outage: 1,
      flood: 1,
      refusal: 1,
      editArguments: 1,
      editTiming: 1,
    },
  },
};
const SAFEGUARDS = ["claim", "fence", "hold", "promptness"];
const FINDINGS_SHOWN = 20;

const flags = new Command("npm run chaos --")
  .description("Runs three replicas and a backstop through faults, and checks that nothing was lost or done twice.")
  .option("--quick", "a run of a minute or two")
  .option("--sqlite", "on a SQLite file, in place of a throwaway PostgreSQL cluster")
  .option("--seed <number>", "fixes the traffic and the faults (default: a random one)", wholeNumber(0, 2 ** 31))
  .option("--ledger-ms <ms>", "the least time between ledgers", wholeNumber(1, 5_000), 100)
  .addOption(new Option("--without <safeguard>", "take it out, to see the checker fail").choices(SAFEGUARDS))
  .parse()
  .opts();
const { seed = randomInt(1, 2 ** 31), quick, sqlite, ledgerMs, without } = flags;
const { limitMinutes, ...size } = sizes[quick ? "quick" : "full"];
// Not every stale holder gets its call to land, so it takes several freezes to see a repeat.
if (without === "fence") size.faults.freezeWithClaim += 6;
const startedAt = Date.now();
const seconds = () => Math.round((Date.now() - startedAt) / 1000);
const say = (line: string) => console.error(`${String(seconds()).padStart(4)} s  ${line}`);

// Replicas start again and again, and a build in the meantime must not change what they run.
const directory = mkdtempSync(join(tmpdir(), "sidereal-chaos-"));
const root = resolve(import.meta.dirname, "../..");
for (const name of ["bin", "dist", "package.json"])
  cpSync(join(root, name), join(directory, name), { recursive: true });
symlinkSync(join(root, "node_modules"), join(directory, "node_modules"));
const preload = without ? ["--import", new URL(`without.mjs?${without}`, import.meta.url).href] : [];
const command = [...preload, join(directory, "bin/sidereal.js")];

say(`Seed ${seed}. Configs, logs, the store and the export are in ${directory}, and stay there if the run fails`);
const store = sqlite ? sqliteStore(directory) : await postgresStore();
function giveUp(reason: string) {
  say(reason);
  void store.remove().finally(() => process.exit(1));
}
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => giveUp(`Stopped by ${signal}`));
setTimeout(giveUp, limitMinutes * 60_000, `Not done after ${limitMinutes} minutes`).unref();

const parts = ["primary", "primary", "primary", "backstop"] as const;
const setting = { directory, command, store, parts: [...parts], compareVerdicts: true, say };
const { findings, ...figures } = await chaos({ ...size, ...setting, seed, ledgerMs }).finally(async () => {
  if (!sqlite) await copyStore(store.location, join(directory, "store.db")).catch((error) => say(error.message));
  await store.remove();
});
const planned = Object.values(size.faults).reduce((sum, count) => sum + count);
const struck = Object.values(figures.faults).reduce((sum, count) => sum + count);
if (struck < planned * 0.94) findings.push({ kind: "too few faults", detail: `${struck} of ${planned} struck` });
if (!figures.faults.outage) findings.push({ kind: "backstop idle", detail: "it landed nothing during an outage" });
const { present, original, drop } = figures.held;
for (const [what, count] of Object.entries({ ...figures.strangers, held: present + original + drop })) {
  if (count === 0) findings.push({ kind: "never happened", detail: what });
}
// A quick run on a crowded machine is nearly all faults and restarts.
if (!quick && figures.honestWhileUp < figures.windows / 4) {
  findings.push({
    kind: "too little uptime",
    detail: `a miss would have counted for ${figures.honestWhileUp} windows`,
  });
}

const found: Record<string, number> = {};
for (const { kind, detail } of findings) {
  found[kind] = (found[kind] ?? 0) + 1;
  if (found[kind] <= FINDINGS_SHOWN) say(`${kind}: ${detail}`);
}
const database = sqlite ? "sqlite" : "postgres";
console.log(JSON.stringify({ seed, database, without, seconds: seconds(), struck, ...figures, found }, null, 2));
if (findings.length === 0) rmSync(directory, { recursive: true });
else process.exitCode = 1;
