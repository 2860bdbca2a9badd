import { expect, test } from "vitest";
import { chaos } from "./chaos/chaos.js";
import { sqliteStore } from "./chaos/shared-store.js";
import { SIDEREAL } from "./support/cli.js";
import { tempDir } from "./support/temp-dir.js";

test("through kill -9 and a failing webhook, every match arrives and every window lands once", async () => {
  const directory = tempDir();
  const faults = { kill: 1, killWhileFiring: 2, killWhileDelivering: 2 };
  const report = await chaos({
    directory,
    command: [SIDEREAL],
    store: sqliteStore(directory),
    parts: ["primary", "primary"],
    seed: 3,
    ledgers: 100,
    ledgerMs: 50,
    leaseMs: 500,
    longGraceLedgers: 200,
    faults,
    recoveryMs: 120_000,
    takeovers: 0,
    compareVerdicts: false,
  });
  expect(report).toMatchObject({ findings: [], faults });
  expect(report.matches).toBeGreaterThan(20);
  expect(report.windows).toBeGreaterThan(2);
  expect(report.refused + report.repeats).toBeGreaterThan(0);
}, 300_000);
