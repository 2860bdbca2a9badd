import { Operation } from "@stellar/stellar-sdk";
import { sql } from "kysely";
import { emitter, type Sandbox } from "../../src/sandbox/index.js";
import { DEFAULT_VALID_FOR_LEDGERS } from "../../src/submit/sending/flight.js";
import { emptyRecord, recordLedger } from "../chaos/audit/chain-record.js";
import type { Job } from "../chaos/audit/terms.js";
import { Jobs } from "../chaos/cast/jobs.js";
import { RUSH } from "../chaos/cast/strangers.js";
import { target } from "../chaos/cast/target.js";
import type { World } from "../chaos/cast/world.js";
import { lenientTimelock } from "../delays/timelock.js";
import { Fleet } from "../support/fleet.js";
import { Host } from "./host.js";
import { itemList, itemsWorker } from "./items/cast.js";
import type { Mishaps } from "./mishaps.js";
import { Pauses } from "./pauses.js";
import { logJournal, proposalsWorker } from "./proposals/cast.js";
import { Signatures } from "./signer.js";

export const RUNNERS_CHANNELS = 16;

/** One crash can outlast these terms, so the backstop often races the runners for such a window. */
const TIGHT = { bound: 3, grace: 2 };
const USUAL = { bound: 12, grace: 12 };
/** Despite all the crashes, a runner is up for long enough within most such windows. */
const ROOMY = { bound: 12, grace: 24 };

/** A ledger takes five seconds, and a ping comes in every other. */
const JOBS: Job[] = [
  { id: "brisk", calls: "bump", subject: "window", seconds: 20, ...TIGHT },
  { id: "tick", calls: "tick", seconds: 20, ...TIGHT },
  { id: "ping", calls: "bump", subject: "event", topic: "ping", every: 4, ...TIGHT },
  { id: "draw", calls: "draw", subject: "window", seconds: 100, ...TIGHT },
  { id: "drip", calls: "draw", subject: "worker", seconds: 100, ...TIGHT },
  { id: "a", calls: "bump", subject: "window", seconds: 20, ...USUAL },
  ...["b", "c", "d"].map((id): Job => ({ id, calls: "bump", subject: "window", seconds: 20, ...ROOMY })),
  { id: "sum", calls: "bump", subject: "worker", seconds: 20, ...ROOMY },
  { id: "echo", calls: "bump", subject: "worker", topic: "ping", every: 4, ...ROOMY },
  { id: "pay", calls: "pay", subject: "window", label: "label 0", seconds: 20, ...ROOMY },
  { id: "wage", calls: "pay", subject: "worker", label: "label 0", seconds: 20, ...ROOMY },
  { id: "relay", calls: "pay", subject: "event", label: "label 0", topic: "ping", ...ROOMY },
  { id: RUSH, calls: "bump", subject: "event", topic: RUSH, ...ROOMY },
];

/** Sets up the accounts, the contracts, three runners and a backstop, for workers that are active that many ledgers. */
export async function setUp(
  sandbox: Sandbox,
  { ledgers, mishaps, separateStores }: { ledgers: number; mishaps: Mishaps; separateStores: boolean },
) {
  const fleet = new Fleet(sandbox);
  const chain = emptyRecord();
  sandbox.onLedger(({ sequence }) => recordLedger(chain, sandbox.ledgerXdr(sequence), sandbox.networkPassphrase));
  const [primary, standby] = [sandbox.createAccount(), sandbox.createAccount()];
  const channels = Array.from({ length: RUNNERS_CHANNELS + 4 }, () => sandbox.createAccount());
  for (const [index, channel] of channels.entries()) {
    const signer = { ed25519PublicKey: (index < RUNNERS_CHANNELS ? primary : standby).publicKey(), weight: 1 };
    await sandbox.send(channel, [Operation.setOptions({ signer })]);
  }
  const contracts = { target: sandbox.deploy(target), source: sandbox.deploy(emitter) };
  const [timelock, list] = [sandbox.deploy(lenientTimelock), sandbox.deploy(itemList)];
  await sandbox.closeLedger();

  const database = await fleet.database();
  const signatures = new Signatures();
  const world: World = {
    sandbox,
    chain,
    terms: {
      ...contracts,
      from: sandbox.latest.sequence + 1,
      until: sandbox.latest.sequence + ledgers,
      operator: primary.publicKey(),
      backstop: standby.publicKey(),
      validForLedgers: DEFAULT_VALID_FOR_LEDGERS,
      signedAt: signatures.signedAt,
      editions: new Map(),
      decisions: [],
    },
    rows: async (statement) => (await sql.raw(statement).execute(database.tables())).rows,
  };
  await logJournal(world);
  const jobs = new Jobs(world, JOBS);
  const workers = (role: "run" | "verify") => [
    ...jobs.workers(role),
    proposalsWorker(world.terms, timelock, role),
    // A computation cannot be verified or backstopped.
    ...(role === "run" ? [itemsWorker(world.terms, list)] : []),
  ];
  const accounts = (from: number, to: number) => channels.slice(from, to).map((channel) => channel.publicKey());
  const shared = { fleet, workers, signatures, mishaps, database };
  const runners: Host[] = [];
  for (const index of [0, 1, 2]) {
    // Runners that share accounts are kept apart by sequence numbers, which would hide what the claims do.
    const own = separateStores && index > 0 && { database: await fleet.database() };
    const channels = separateStores ? accounts(2 * index, 2 * index + 2) : accounts(0, RUNNERS_CHANNELS);
    runners.push(new Host({ ...shared, ...own, role: "run", key: primary, channels }));
  }
  const backstop = new Host({
    ...shared,
    role: "verify",
    key: standby,
    channels: accounts(RUNNERS_CHANNELS, Infinity),
  });
  const pauses = new Pauses(world, database);
  return { fleet, world, database, jobs, timelock, list, signatures, pauses, runners, hosts: [...runners, backstop] };
}

export type Setting = Awaited<ReturnType<typeof setUp>>;
