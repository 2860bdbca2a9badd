import { type Command, Option } from "commander";
import { BackfillRunner } from "../../../activity/backfill-runner.js";
import { FileCheckpointStore, FileVerdictSink } from "../../../activity/file-stores.js";
import type { ActivityReader } from "../../../activity/reader.js";
import type { CheckpointStore, WindowSink } from "../../../activity/stores.js";
import { DEFAULT_WINDOW_SIZE, windowRules } from "../../../activity/windows.js";
import { InputError, SiderealError } from "../../../base/errors.js";
import type { Database } from "../../../store/database/database.js";
import { checkLocation, isPostgresUrl } from "../../../store/database/location.js";
import { BackfillOutput } from "../../backfill/backfill-output.js";
import { addLedgerInput, type LedgerInputOptions, openLedgerInput, repeatable } from "../ledger-input.js";
import { type Format, formatOption } from "../output/printer.js";
import { counted } from "../output/say.js";
import { stopSignal } from "../stop-signal.js";
import { wholeNumber } from "../whole-number.js";

interface Flags extends LedgerInputOptions {
  window: number;
  subject?: string[];
  out?: string;
  store?: string;
  distributed?: boolean;
  jobLedgers?: number;
  lease?: number;
  quiet?: boolean;
  format?: Format;
}

const EXAMPLES = `
It also reads .jsonl exports, in the galexie and the cdp format.

Examples:
  sidereal backfill ./ledgers --window 100 --subject G…
  sidereal backfill s3://bucket/pubnet --from 60000000 --to 60999999 --out ./verdicts --quiet
  sidereal backfill s3://bucket/pubnet --from 2 --to 63000000 --store postgres://… --distributed --quiet`;

function checkFlags({ distributed, out, store, from, to, jobLedgers, lease }: Flags): void {
  const refuse = (message: string) => new InputError("invalid_flag", message);
  // An unset shell variable would otherwise mean this folder, or a database that vanishes at the end.
  if ((out ?? store)?.trim() === "") throw refuse(`${out === undefined ? "--store" : "--out"} is empty`);
  if (store !== undefined) checkLocation(store);
  if (!distributed) {
    if ((jobLedgers ?? lease) !== undefined) throw refuse("--job-ledgers and --lease go with --distributed");
    return;
  }
  if (!isPostgresUrl(store ?? "")) throw refuse("--distributed needs --store postgres://…");
  if (from === undefined || to === undefined) {
    throw refuse("--distributed needs --from and --to, so that every machine means the same range");
  }
  if (lease !== undefined && lease > 3600) throw refuse("--lease must be 1 to 3600 seconds");
}

async function openStores(
  { out, store }: Flags,
  networkPassphrase: string,
): Promise<{ sink?: WindowSink; checkpoint?: CheckpointStore; database?: Database }> {
  if (out !== undefined) return { sink: new FileVerdictSink(out), checkpoint: new FileCheckpointStore(out) };
  if (store === undefined) return {};
  const { SqlCheckpointStore, SqlVerdictSink } = await import("../../../store/activity/activity-store.js");
  const database = await (await import("../../../store/database/database.js")).openDatabase(store);
  return {
    sink: new SqlVerdictSink(database, networkPassphrase),
    checkpoint: new SqlCheckpointStore(database),
    database,
  };
}

async function backfill(paths: string[], flags: Flags, signal: AbortSignal): Promise<void> {
  checkFlags(flags);
  const rules = windowRules({ windowSize: flags.window, subjects: flags.subject });
  const { history, client, archive, networkPassphrase, span } = await openLedgerInput(paths, flags, signal);
  const plan = { ...rules, range: { startLedger: span.from, endLedger: span.to + 1 } };
  const output = new BackfillOutput({ ...plan, format: flags.format, quiet: flags.quiet });
  const { logger } = output;
  const reader: ActivityReader = client
    ? (await import("../../../activity/rpc-reader.js")).rpcReader({ client, archive, logger })
    : history;
  const { sink, checkpoint, database } = await openStores(flags, networkPassphrase);
  const work = { ...plan, reader, signal, onProgress: output.progress };

  async function alone(): Promise<string> {
    const { ledgersRead, verdictsWritten, resumed } = await new BackfillRunner({
      ...work,
      sink,
      checkpoint,
      onWindow: ({ covered, verdicts }) =>
        sink ? output.printStored(sink, covered.endLedger) : output.print(verdicts),
    }).run();
    const earlier = resumed ? "; an earlier run did the rest" : "";
    return `${counted(verdictsWritten, "verdict")} from ${counted(ledgersRead, "ledger")}${earlier}.`;
  }

  async function together(url: string, database: Database): Promise<string> {
    const { DistributedBackfill } = await import("../../backfill/distributed-backfill.js");
    const { jobLedgers, lease } = flags;
    const shared = { url, database, networkPassphrase, jobLedgers, leaseMs: lease && lease * 1000 };
    const ledgersRead = await new DistributedBackfill({ ...work, ...shared, logger }).run();
    return `All jobs are done. This machine finished ${counted(ledgersRead, "ledger")} of them.`;
  }

  try {
    const summary = await (flags.distributed && flags.store && database ? together(flags.store, database) : alone());
    if (sink) await output.printStored(sink, plan.range.endLedger);
    output.say(summary);
  } finally {
    await output.close();
    await database?.close();
  }
}

export function define(command: Command): void {
  addLedgerInput(command)
    .option(
      "--window <ledgers>",
      "the length of a window; windows start at its multiples",
      wholeNumber(1),
      DEFAULT_WINDOW_SIZE,
    )
    .option("--subject <address>", "an account or contract; repeat it for more (default: every address)", repeatable)
    .addOption(new Option("--out <dir>", "keep verdicts and a checkpoint in this folder").conflicts("store"))
    .option("--store <url>", "keep them in a SQLite file or in postgres://…")
    .option("--distributed", "share the range with every machine that runs the same command on the store")
    .option(
      "--job-ledgers <ledgers>",
      "the length of a job, rounded up to whole windows; at most a million jobs (default: 10000)",
      wholeNumber(1),
    )
    .option(
      "--lease <seconds>",
      "how long a machine may be silent and keep its job, up to 3600 (default: 30)",
      wholeNumber(1),
    )
    .option("--quiet", "print no verdicts")
    .addOption(formatOption())
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], flags: Flags) => {
      const signal = stopSignal();
      await backfill(paths, flags, signal).catch((error: unknown) => {
        if (!signal.aborted) throw error;
        const hint = (flags.out ?? flags.store) ? "Run the same command again to go on." : undefined;
        throw new SiderealError("interrupted", "The backfill was stopped before the end of its range", { hint });
      });
    });
}
