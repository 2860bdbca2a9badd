import { defineConfig } from "vitest/config";

/** Suites that need more than Node: each has a folder under test/ and an npm script. */
const suites = ["cluster", "host", "s3", "vault", "web", "package"];

/** The store's tests are its conformance suite: under `cluster` they run again, on PostgreSQL. */
const storeTests = [
  "test/anchors/{writing,restore}.test.ts",
  "src/store/**/*.test.ts",
  "test/released/store.test.ts",
  "test/ownership/*.test.ts",
  "test/watching/{lists,look-back,match-conditions,orders,returning,takeover}.test.ts",
  "src/notify/sinks/pagerduty.test.ts",
  "test/delays/daemon.test.ts",
  "test/control/{commands,hand-calls}.test.ts",
  "src/app/server/routes/workers.test.ts",
  "test/health/workers.test.ts",
  "test/upkeep/cost.test.ts",
  "test/guides/{operate/replicas,prove/backfill}.test.ts",
];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "main",
          include: ["src/**/*.test.ts", "test/**/*.test.ts"],
          exclude: suites.map((suite) => `test/${suite}/**`),
          globalSetup: "test/support/corpus-notice.ts",
          // Loading the Stellar SDK again for every file would take most of the run.
          isolate: false,
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      ...suites.map((name) => ({
        test: {
          name,
          include: [`test/${name}/**/*.test.ts`, ...(name === "cluster" ? storeTests : [])],
          env: name === "cluster" ? { SIDEREAL_TEST_STORE: "postgres" } : {},
          testTimeout: 300_000,
          hookTimeout: 1_800_000,
        },
      })),
    ],
  },
});
