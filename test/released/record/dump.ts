import { execFileSync } from "node:child_process";

export function dumpSqlite(path: string): string {
  return execFileSync("sqlite3", [path, ".dump"], { encoding: "utf8" });
}

/** Plain SQL that any client can run. Graphile Worker's schema is left out: it is that library's to make and migrate. */
export function dumpPostgres(url: string): string {
  const flags = ["--inserts", "--no-owner", "--no-privileges", "--exclude-schema=graphile_worker"];
  const lines = execFileSync("pg_dump", [...flags, url], { encoding: "utf8" }).split("\n");
  const commentOrSetting = /^(--|\\|SET |SELECT pg_catalog\.set_config|$)/;
  return `${lines.filter((line) => !commentOrSetting.test(line)).join("\n")}\n`;
}
