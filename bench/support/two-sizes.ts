import { stallRow } from "./keeper-rows.js";
import { type KeeperStage, stageKeeper } from "./keeper-stage.js";
import { hasPostgres, type Kind, type LargeStore, largeStore } from "./large-store.js";
import type { Usage } from "./processes.js";
import { type Row, short, whole } from "./row.js";

/** The smaller run has a quarter of the rows, which is enough for the heap to reach its working size. */
const SMALLER = 1 / 4;
const FLAT = 1.15;
/** For trying a row out: 0.1 runs it at a tenth of its size. */
const SCALE = Number(process.env.BENCH_SCALE ?? 1);

export interface Outcome {
  readonly seconds: number;
  /** The daemon's report after the work. */
  readonly daemon: Usage;
  /** That of a command that the row runs too. */
  readonly command?: Usage;
  readonly detail?: string;
  readonly target?: Row["target"];
}

type Work = (size: number, store: LargeStore, stage: KeeperStage) => Promise<Outcome>;

export async function timed<T>(work: () => Promise<T>): Promise<{ result: T; seconds: number }> {
  const startedAt = performance.now();
  const result = await work();
  return { result, seconds: (performance.now() - startedAt) / 1000 };
}

/** Times the work and then stops the daemon. The stalls of the daemon's start are left out. */
export async function measured<T>(daemon: Awaited<ReturnType<KeeperStage["start"]>>, work: () => Promise<T>) {
  await daemon.usageSoFar();
  return { ...(await timed(work)), usage: await daemon.stop() };
}

async function runOnce(kind: Kind, size: number, work: Work): Promise<Outcome> {
  const stage = await stageKeeper({ channels: 1, quiet: true });
  const store = await largeStore(kind);
  try {
    return await work(size, store, stage);
  } finally {
    await stage.stop();
    await store.remove();
  }
}

function memoryRow(work: string, small: Usage, large: Usage): Row {
  return {
    work: `Peak memory: ${work}`,
    figure: `${whole(large.peakMb)} MB`,
    baseline: `${whole(small.peakMb)} MB with a quarter of the rows`,
    target: { text: "flat (within 15%)", met: large.peakMb <= small.peakMb * FLAT },
  };
}

/** Does the work at two sizes on each database, and gives its time, its longest stall and the growth of its memory. */
export async function* atTwoSizes(fullSize: number, name: (size: number) => string, work: Work): AsyncGenerator<Row> {
  const size = Math.round(fullSize * SCALE);
  for (const kind of ["SQLite", "PostgreSQL"] as const) {
    const title = `${name(size)}, ${kind}`;
    if (kind === "PostgreSQL" && !hasPostgres) {
      yield { work: title, figure: "skipped: set SIDEREAL_TEST_POSTGRES to the URL of a server" };
      continue;
    }
    const small = await runOnce(kind, Math.round(size * SMALLER), work);
    const large = await runOnce(kind, size, work);
    yield {
      work: title,
      figure: `${short(large.seconds)} s${large.detail ? `; ${large.detail}` : ""}`,
      baseline: `${short(small.seconds)} s with a quarter of the rows`,
      ...(large.target && { target: large.target }),
    };
    yield stallRow(title, { "a quarter": small.daemon, all: large.daemon });
    yield memoryRow(title, small.daemon, large.daemon);
    if (small.command && large.command) yield memoryRow(`${title}, by the command`, small.command, large.command);
  }
}
