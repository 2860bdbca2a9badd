import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recordings } from "../released/recording.js";
import { anchoredScene, records } from "../support/anchors.js";
import { runHere } from "../support/cli.js";
import { eventually } from "../support/daemon.js";
import { testReceiver } from "../support/receiver.js";
import { tempDir } from "../support/temp-dir.js";
import { every } from "../support/workers.js";

test.each([
  [5_000, 0],
  [150_000, 1],
])("in a surge to %i stroops an anchor delays no call, and gives %i notices", async (fee, notices) => {
  const { sb, job, start, advance, anchor } = await anchoredScene();
  const often = job({ trigger: every(20) });
  const daemon = await start({ workers: [often] }, { settings: { channels: [] } });
  await advance(3);
  const first = await anchor();
  sb.conditions.surgeFee = fee;
  await advance(12);
  const { length } = await daemon.statuses();
  await daemon.edit(often, job({ id: "other", functionName: "bump", args: ["x"] }));
  await advance(30);
  expect((await daemon.statuses()).slice(length)).toEqual(Array(7).fill("fired"));
  expect(await daemon.notices("operator.anchor_failed")).toHaveLength(notices);
  sb.conditions.surgeFee = 0;
  await eventually(async () => (await advance(), anchor())).not.toEqual(first);
});

test("a store of version 0.1 anchors its revisions, and its manifest is not refused", async () => {
  const recording = recordings.find(({ version }) => version.startsWith("0.1"))!;
  const [sandbox, receiver] = [await recording.chain(), await testReceiver()];
  const daemon = await recording.daemon({ store: await recording.store(), rpc: sandbox.url, hook: receiver.url });
  const states = async () => records((await daemon.command("anchors")).stdout).map(({ state }) => state);
  await eventually(async () => (await sandbox.closeLedger({ seconds: 1 }), states())).toEqual(["anchored"]);
  const manifest = join(tempDir(), "manifest.yaml");
  writeFileSync(manifest, (await daemon.command("manifest")).stdout);
  const { code, stdout, stderr } = await runHere(["verify", "--manifest", manifest, "--rpc", sandbox.url]);
  expect(code, stderr).toBe(0);
  expect(records(stdout)[0]).toMatchObject({ basis: "self-declared" });
}, 60_000);
