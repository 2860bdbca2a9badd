import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { startSandbox, startWasmHost } from "../../../sandbox/index.js";
import { type DemoRecord, demoColumns } from "../../demo/records.js";
import { Stage } from "../../demo/stage.js";
import { tellStory } from "../../demo/story.js";
import { daemonLogger, logLevelOption } from "../daemon-logger.js";
import { type Format, formatOption, openPrinter } from "../output/printer.js";
import { stopSignal } from "../stop-signal.js";
import { wholeNumber } from "../whole-number.js";

/** A day of chain time, which bounds the memory of a demo that is left running. */
const RETAINED_LEDGERS = 17_280;

interface Flags {
  ledgers?: number;
  ledgerMs: number;
  port: number;
  host: "scripted" | "wasm";
  export?: string;
  format?: Format;
  logLevel: string;
}

async function demo({ ledgers = Infinity, ledgerMs, port, ...flags }: Flags): Promise<void> {
  const host = flags.host === "wasm" ? await startWasmHost() : undefined;
  const sandbox = await startSandbox({ host, exportDir: flags.export, retention: RETAINED_LEDGERS });
  const directory = mkdtempSync(join(tmpdir(), "sidereal-demo-"));
  // Also when the reader of a pipe ends the process.
  process.on("exit", () => rmSync(directory, { recursive: true, force: true }));
  try {
    const stage = await Stage.set(sandbox, flags.host);
    const store = join(directory, "demo.db");
    const printer = openPrinter({ format: flags.format, columns: demoColumns(sandbox.networkPassphrase) });
    const narrate = (text: string) => void process.stderr.write(`\n${text}\n\n`);
    const manifest = flags.export && join(flags.export, "manifest.yaml");
    const publish = manifest ? (text: string) => writeFileSync(manifest, text) : undefined;
    if (manifest) narrate(`Check the verdicts yourself: sidereal verify --manifest ${manifest} ${flags.export}`);
    const print = (record: DemoRecord) => void printer.print([record]);
    const logger = daemonLogger(flags.logLevel);
    const output = { logger, print, narrate, publish };
    await tellStory({ sandbox, stage, store, port, ledgers, ledgerMs, signal: stopSignal(), ...output });
    await printer.close();
  } finally {
    await sandbox.stop();
  }
}

export function define(command: Command): void {
  command
    .option(
      "--ledgers <count>",
      "end after this many; the whole story takes 120, and otherwise repeats",
      wholeNumber(1, 1_000_000),
    )
    .option(
      "--ledger-ms <ms>",
      "the least time between ledgers; each is 5 s of chain time",
      wholeNumber(0, 60_000),
      700,
    )
    .option("--port <number>", "the dashboard's port on 127.0.0.1; 0 takes any free one", wholeNumber(0, 65_535), 0)
    .addOption(new Option("--host <host>", "what runs contracts").choices(["scripted", "wasm"]).default("scripted"))
    .option("--export <dir>", "write every ledger to a Galexie store, with a manifest to verify from")
    .addOption(formatOption())
    .addOption(logLevelOption("error"))
    .action(demo);
}
