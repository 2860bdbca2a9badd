import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as delay } from "node:timers/promises";
import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { fetchManifest, MAX_FETCHED_BYTES } from "../../src/app/manifest/read-manifest.js";
import { testSite } from "../support/anchors.js";

const fetched = async (text: string, signal?: AbortSignal) =>
  fetchManifest((await testSite(text)).url, { maxBytes: MAX_FETCHED_BYTES, signal });

function withEntries(count: number) {
  const entry = { type: "revision", worker: "job", revision: "ab".repeat(32), from: 5, previous: "cd".repeat(32) };
  const log = { network: "local", operator: Keypair.random().publicKey(), anchors: [] };
  return {
    networks: { local: { passphrase: "p" } },
    workers: [],
    logs: [{ ...log, entries: Array(count).fill(entry) }],
  };
}

test("the largest manifest that a daemon fetches leaves its event loop free", async () => {
  const manifest = withEntries(10_000);
  const delays = monitorEventLoopDelay();
  delays.enable();
  const started = performance.now();
  const parsed = await fetched(JSON.stringify(manifest));
  await delay(20);
  delays.disable();
  expect(delays.max / 1e6).toBeLessThan((performance.now() - started) / 3);
  expect(parsed).toEqual(manifest);
});

test("a large manifest's mistake has its place", async () => {
  await expect(fetched(JSON.stringify({ ...withEntries(500), workers: 5 }))).rejects.toMatchObject({
    code: "invalid_config",
    message: expect.stringMatching(/:1:\d+: workers: /),
  });
});

test("a text that would take gigabytes to parse is refused, and a parse can be stopped", async () => {
  const text = `{"networks":{},"workers":[${"{},".repeat(200_000)}{}]}`;
  await expect(fetched(text)).rejects.toThrow("it takes more memory than a manifest of its size");
  await expect(fetched(text, AbortSignal.timeout(300))).rejects.toThrow();
});

test("an empty manifest is not met with advice about configs", async () => {
  await expect(fetched("")).rejects.toMatchObject({
    message: expect.stringMatching(/declares nothing/),
    hint: undefined,
  });
});
