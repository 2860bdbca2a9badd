import { cpSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { BackfillRunner, FileCheckpointStore, FileVerdictSink, openExport } from "../../src/index.js";
import { tempDir } from "../support/temp-dir.js";
import { parseLines } from "./questions.js";
import { output, recordings } from "./recording.js";
import { PASSPHRASE } from "./scene.js";

describe.each(recordings)("the files of version $version", (recording) => {
  test.each(["--config", "--manifest"])(
    "its manifest verifies with %s to the same windows, verdicts and fingerprint",
    async (flag) => {
      const verify = ["verify", recording.ledgers(), flag, recording.path("manifest.yaml")];
      const [verdicts, fingerprint] = await Promise.all([output(verify), output([...verify, "--fingerprint"])]);
      expect(parseLines(verdicts.stdout)).toMatchObject(recording.records("verdicts.jsonl"));
      expect(fingerprint.stdout.trim()).toBe(recording.facts.verdictFingerprint);
    },
  );

  test("a backfill that it left half done goes on from the checkpoint, and ends as an unbroken one did", async () => {
    const out = tempDir();
    cpSync(recording.path("backfill"), out, { recursive: true });
    const [{ range, lastProcessedLedger }] = recording.records("backfill/backfill-checkpoint.json");
    const unbroken = recording.records("activity.jsonl");
    const { startLedger, endLedger } = unbroken[0].window;
    const sink = new FileVerdictSink(out);
    const done = unbroken.filter(({ window }) => window.startLedger <= lastProcessedLedger);
    expect(await sink.all()).toMatchObject(done);

    const result = await new BackfillRunner({
      reader: await openExport([recording.ledgers()], { networkPassphrase: PASSPHRASE }),
      range,
      windowSize: endLedger - startLedger,
      sink,
      checkpoint: new FileCheckpointStore(out),
    }).run();
    expect(result).toMatchObject({
      resumed: true,
      ledgersRead: range.endLedger - 1 - lastProcessedLedger,
      verdictsWritten: unbroken.length - done.length,
    });
    expect(result.verdictsWritten).toBeGreaterThan(0);
    expect(await sink.all()).toMatchObject(unbroken);
  });
});
