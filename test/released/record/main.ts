// Records what a release stores and answers: npx tsx test/released/record/main.ts BUILT-CHECKOUT

import { randomUUID } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { hasCorpus } from "../../support/corpus.js";
import { startReceiver } from "../../support/receiver.js";
import { corpusDigests, environment, occurrenceIds, revisionHashes, writeLedgers } from "../questions.js";
import { alice, PASSPHRASE, setScene } from "../scene.js";
import { startSilentServer } from "../silent-server.js";
import { askApi } from "./answers.js";
import { dumpPostgres, dumpSqlite } from "./dump.js";
import { SCHEDULES, workersOf } from "./fixed-inputs.js";
import { FIRST } from "./installation.js";
import { leaveBackfillMachine, leaveWriteProbe } from "./leftovers.js";
import { openRelease } from "./release.js";
import { Operation, type Stage, tellStory } from "./story.js";

const [checkout] = process.argv.slice(2);
const server = process.env.SIDEREAL_TEST_POSTGRES;
if (!checkout || !server || !hasCorpus) {
  throw new Error("Give the path of a built checkout, set SIDEREAL_TEST_POSTGRES, and have the corpus at hand");
}
const release = await openRelease(checkout);
const { library, sandboxModule } = release;
const target = join(import.meta.dirname, "..", release.name);
if (existsSync(target)) throw new Error(`${release.name} is recorded already, and a recording is never replaced`);

const work = mkdtempSync(join(tmpdir(), "sidereal-"));
const draft = join(work, "recording");
const ledgers = join(work, "ledgers");
const save = (name: string, text: string) => writeFileSync(join(draft, name), text);
const toLines = (records: readonly unknown[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

const RANGE = { startLedger: FIRST.ledger, endLedger: 1035 };
const SPAN = ["--network", PASSPHRASE, "--from", `${RANGE.startLedger}`, "--to", `${RANGE.endLedger - 1}`];
const BACKFILLS = {
  files: [...SPAN, "--window", "10"],
  store: [...SPAN, "--window", "10", "--subject", alice.publicKey()],
  distributed: [...SPAN, "--window", "20", "--subject", alice.publicKey(), "--distributed", "--job-ledgers", "20"],
};

async function recordStore(stage: Stage, store: pg.Client) {
  const { sandbox, env } = stage;
  const daemon = new Operation(stage);
  try {
    await tellStory(stage, daemon);
    await leaveWriteProbe(daemon, store);
  } finally {
    await daemon.stop();
  }
  const sequences = Array.from({ length: RANGE.endLedger - RANGE.startLedger }, (_, at) => RANGE.startLedger + at);
  const encoded = sequences.map((sequence) => sandbox.ledgerXdr(sequence).toString("base64"));
  save("ledgers.txt", `${encoded.join("\n")}\n`);
  writeLedgers(ledgers, encoded);

  save("stored-activity.jsonl", await release.run(["backfill", ledgers, ...BACKFILLS.store, "--store", env.STORE!]));
  const distributed = [...BACKFILLS.distributed, "--lease", "2", "--store", env.STORE!];
  await leaveBackfillMachine(stage, store, { args: distributed, job: 1020 });

  const copy = join(work, "store.db");
  await release.run(["store", "copy", env.STORE!, copy]);
  save("store.postgres.sql", dumpPostgres(env.STORE!));
  save("store.sqlite.sql", dumpSqlite(copy));
  // This one goes on where the machine died, so it comes after the dumps.
  save("distributed-activity.jsonl", await release.run(["backfill", ledgers, ...distributed]));
  return copy;
}

/** Asks a new daemon, whose sinks never answer, so that the store stays as it was dumped. */
async function recordAnswers(stage: Stage, store: string) {
  const silent = await startSilentServer();
  const env = environment({ store, rpc: stage.sandbox.url, hook: silent.url });
  const daemon = new Operation({ ...stage, env });
  try {
    await daemon.start();
    save("api.jsonl", toLines(await askApi(daemon)));
  } finally {
    await daemon.stop();
    silent.stop();
  }
  save("manifest.yaml", await release.run(["manifest", "--config", stage.configPath], env));
}

/** Leaves the files of a backfill that was stopped after two windows. */
async function recordBackfill() {
  save("activity.jsonl", await release.run(["backfill", ledgers, ...BACKFILLS.files]));
  const out = join(draft, "backfill");
  const stop = new AbortController();
  const stopped = new library.BackfillRunner({
    reader: await library.openExport([ledgers], { networkPassphrase: PASSPHRASE }),
    range: RANGE,
    windowSize: 10,
    sink: new library.FileVerdictSink(out),
    checkpoint: new library.FileCheckpointStore(out),
    onWindow: ({ covered }) => (covered.endLedger === 1020 ? stop.abort() : undefined),
    signal: stop.signal,
  });
  await stopped.run().catch((error: unknown) => {
    if (!stop.signal.aborted) throw error;
  });
}

async function recordIdentities({ contracts }: Stage) {
  const verify = ["verify", ledgers, "--config", join(draft, "manifest.yaml")];
  save("verdicts.jsonl", await release.run(verify));
  const workers = workersOf(contracts).map((worker) => ({ hashes: revisionHashes(library, worker), worker }));
  save("revisions.jsonl", toLines(workers));
  const due = SCHEDULES.map((one) => ({ ...one, due: library.dueTimes(one.schedule, one.afterMs, one.untilMs) }));
  save("due-times.jsonl", toLines(due));
  save("occurrences.txt", `${(await occurrenceIds(library, ledgers, contracts.desk)).join("\n")}\n`);
  const facts = {
    contracts,
    backfills: BACKFILLS,
    verdictFingerprint: (await release.run([...verify, "--fingerprint"])).trim(),
    corpus: await corpusDigests(library),
  };
  save("facts.json", `${JSON.stringify(facts, null, 2)}\n`);
}

function assertNothingPrivate() {
  const local = [work, checkout!, `'${hostname()}:`];
  for (const name of readdirSync(draft).filter((entry) => entry !== "backfill")) {
    const text = readFileSync(join(draft, name), "utf8");
    if (/\bS[A-Z2-7]{55}\b/.test(text) || local.some((word) => text.includes(word))) {
      throw new Error(`${name} holds a secret key, or a path or the name of this machine`);
    }
  }
}

const database = `record_${randomUUID().replaceAll("-", "")}`;
const location = Object.assign(new URL(server), { pathname: database }).href;
const [administrator, store] = [new pg.Client(server), new pg.Client(location)];
await administrator.connect();
await administrator.query(`create database ${database}`);
const sandbox = await sandboxModule.startSandbox({ startLedger: FIRST.ledger, startTime: FIRST.closeTime });
const receiver = await startReceiver(({ path }) => ({ "/refusing": 400, "/away": 503 })[path] ?? 200);
try {
  await store.connect();
  mkdirSync(draft);
  const stage: Stage = {
    release,
    sandbox,
    contracts: setScene(sandboxModule, sandbox),
    configPath: join(draft, "sidereal.yaml"),
    env: environment({ store: location, rpc: sandbox.url, hook: receiver.url }),
  };
  await recordAnswers(stage, await recordStore(stage, store));
  await recordBackfill();
  await recordIdentities(stage);
  assertNothingPrivate();
  cpSync(draft, target, { recursive: true });
} finally {
  receiver.stop();
  await sandbox.stop();
  await store.end();
  await administrator.query(`drop database ${database} with (force)`);
  await administrator.end();
  rmSync(work, { recursive: true, force: true });
}
