import type { Command } from "commander";
import { countByStatus } from "../../../verify/scores/scorecard.js";
import { fingerprintVerdicts, mergeVerdicts, type WindowVerdict } from "../../../verify/verdicts/window-verdict.js";
import { loadConfig } from "../../config/load-config.js";
import { type Column, printBatches } from "../output/printer.js";
import { say } from "../output/say.js";
import { formatInstant } from "../proof/time-flags.js";
import { addVerifyFlags, type VerifyFlags, verifyFromLedgers } from "../proof/verify-ledgers.js";

const columns: Column<WindowVerdict>[] = [
  { header: "window", value: ({ windowId }) => windowId },
  { header: "time", value: ({ conditionTime }) => formatInstant(conditionTime * 1000) },
  { header: "condition", value: ({ conditionLedger }) => conditionLedger },
  { header: "deadline", value: ({ deadlineLedger }) => deadlineLedger },
  { header: "status", value: ({ status }) => status },
  { header: "settled", value: ({ settlement }) => settlement?.ledger },
  { header: "reason", value: ({ reason }) => reason },
  { header: "latency_ms", value: ({ latencyMs }) => latencyMs, only: "csv" },
  { header: "by", value: ({ settlement }) => settlement?.by, only: "csv" },
  { header: "tx", value: ({ settlement }) => settlement?.txHash, only: "csv" },
  { header: "worker", value: ({ workerId }) => workerId, only: "csv" },
  { header: "operator", value: ({ operator }) => operator, only: "csv" },
  { header: "revision", value: ({ revision }) => revision, only: "csv" },
];

async function verify(paths: string[], flags: VerifyFlags & { fingerprint?: boolean }): Promise<void> {
  const config = await loadConfig(flags.config, { only: ["networks", "workers"] });
  const results = await verifyFromLedgers(config, paths, flags);
  const all = mergeVerdicts(results.flatMap(({ verdicts }) => verdicts));
  if (!flags.fingerprint) await printBatches([all], { format: flags.format, columns });
  for (const { network, from, through, verdicts } of results) {
    const counts = Object.entries(countByStatus(verdicts)).filter(([, count]) => count > 0);
    const summary = counts.map(([status, count]) => `${count} ${status}`).join(", ") || "no windows";
    say(`${network}, ledgers ${from} to ${through.sequence}: ${summary}`);
  }
  const fingerprint = fingerprintVerdicts(all);
  if (flags.fingerprint) process.stdout.write(`${fingerprint}\n`);
  else say(`fingerprint ${fingerprint}`);
}

export function define(command: Command): void {
  addVerifyFlags(command).option("--fingerprint", "print only the verdicts' fingerprint").action(verify);
}
