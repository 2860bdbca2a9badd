import type { Command } from "commander";
import { InputError, SiderealError } from "../../../base/errors.js";
import { loadConfig } from "../../config/load-config.js";
import { workerRuleFindings } from "../../engine/plan/worker-rules.js";
import type { Finding } from "../../health/inspect/finding.js";
import { assertRunnable, inspect } from "../../health/inspect/inspect.js";
import { assertServable } from "../../server/server.js";
import { configOption } from "../config-option.js";
import { type Format, formatOption, memberColumns, printBatches } from "../output/printer.js";

async function check(flags: { config: string; offline?: boolean; format?: Format }): Promise<void> {
  const config = await loadConfig(flags.config);
  if (config.server) assertServable(config.server);
  await assertRunnable(config);
  const findings: Finding[] = [
    Object.keys(config.networks).length > 0
      ? { status: "ok", subject: "config", detail: `${flags.config} is valid` }
      : { status: "warning", subject: "config", detail: `${flags.config} declares no network, so nothing would run` },
  ];
  if (flags.offline) findings.push(...workerRuleFindings(config.workers));
  else for await (const finding of inspect(config)) findings.push(finding);
  const rows = findings.map(({ status, subject, detail }) => ({ status, subject, detail }));
  await printBatches([rows], { format: flags.format, columns: memberColumns("status", "subject", "detail") });
  const errors = findings.filter(({ status }) => status === "error");
  if (errors.length === 0) return;
  const Failure = errors.some(({ mistake }) => mistake) ? InputError : SiderealError;
  throw new Failure("check_failed", `The check failed for ${errors.map(({ subject }) => subject).join(", ")}`);
}

export function define(command: Command): void {
  command
    .addOption(configOption())
    .option(
      "--offline",
      "check the file alone, without its networks or its store; some mistakes in a new worker then only warn",
    )
    .addOption(formatOption())
    .addHelpText(
      "after",
      "\nExits with 2 for a mistake in the config, and with 1 if something is out of reach or a call would fail.",
    )
    .action(check);
}
