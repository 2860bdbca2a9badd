import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { eventually, testDaemon } from "../../../test/support/daemon.js";
import { testFleet } from "../../../test/support/workers.js";

test("a daemon that has fired leaves no part of its key in the store or the log", async () => {
  const { sb, key, worker } = await testFleet();
  const lines: string[] = [];
  const log = (...entry: unknown[]) => void lines.push(inspect(entry, { depth: 10 }));
  const logger = { debug: log, info: log, warn: log, error: log };
  const env = { SIDEREAL_OPERATOR_SECRET: key.secret() };
  const engine = await testDaemon(sb, { workers: [worker({ catchUp: "fire-once" })] }, { env, logger });
  await sb.closeLedger({ seconds: 60 });
  await eventually(() => lines.join()).toContain("Sent a transaction");
  await engine.stop();

  const folder = dirname(engine.config.store);
  const kept = Buffer.concat([
    ...readdirSync(folder).map((name) => readFileSync(join(folder, name))),
    Buffer.from(lines.join()),
  ]);
  expect(kept.includes("envelopeXdr")).toBe(true);
  const seed = Buffer.from(key.rawSecretKey()).subarray(0, 9);
  const forms = [
    key.secret().slice(0, 12),
    key.secret().slice(-12),
    seed,
    seed.toString("hex"),
    seed.toString("base64"),
  ];
  expect(forms.filter((form) => kept.includes(form))).toEqual([]);
});
