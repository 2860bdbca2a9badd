import { existsSync } from "node:fs";
import type { Command } from "commander";
import { SiderealError } from "../../../errors.js";
import { isPostgresUrl, openDatabase } from "../../../store/database.js";
import { loadConfig } from "../../config/load-config.js";
import { type Finding, inspect } from "../../engine/inspect.js";
import { assertServable } from "../../server/server.js";
import { configOption } from "../config-option.js";
import { type Format, formatOption, openPrinter } from "../output/printer.js";

async function check(flags: { config: string; offline?: boolean; format?: Format }): Promise<void> {
  const config = await loadConfig(flags.config);
  if (config.server) assertServable(config.server);
  const findings: Finding[] = [{ status: "ok", subject: "config", detail: `${flags.config} is valid` }];
  if (!flags.offline) {
    const exists = isPostgresUrl(config.store) || existsSync(config.store);
    const database = exists ? await openDatabase(config.store) : undefined;
    try {
      for await (const finding of inspect(config, database)) findings.push(finding);
    } finally {
      await database?.close();
    }
  }
  const columns = (["status", "subject", "detail"] as const).map((header) => ({
    header,
    value: (row: Finding) => row[header],
  }));
  const printer = openPrinter({ format: flags.format, columns });
  await printer.print(findings);
  await printer.close();
  const errors = findings.filter(({ status }) => status === "error");
  if (errors.length > 0)
    throw new SiderealError("check_failed", `The check failed for ${errors.map(({ subject }) => subject).join(", ")}`);
}

export function define(command: Command): void {
  command
    .addOption(configOption())
    .option("--offline", "check the file alone, without its networks or its store")
    .addOption(formatOption())
    .action(check);
}
