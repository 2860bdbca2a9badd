import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import * as library from "../../src/index.js";
import { testApi } from "../support/api.js";
import { hasCorpus } from "../support/corpus.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { corpusDigests, occurrenceIds, parseLines, revisionHashes } from "./questions.js";
import { output, recordings } from "./recording.js";
import { operator } from "./scene.js";

describe.each(recordings)("as in version $version", (recording) => {
  const { contracts, backfills, corpus } = recording.facts;

  test.each(recording.records("revisions.jsonl"))(
    "the worker $worker.id has its revision hash",
    ({ worker, hashes }) => {
      expect(revisionHashes(library, worker)).toEqual(hashes);
    },
  );

  test("a schedule has its due times, which name its windows, across changes of daylight saving", () => {
    const recorded = recording.records("due-times.jsonl");
    const today = recorded.map(({ schedule, afterMs, untilMs }) => library.dueTimes(schedule, afterMs, untilMs));
    expect(today).toEqual(recorded.map(({ due }) => due));
  });

  test("events, calls and operations have their ids", async () => {
    const today = await occurrenceIds(library, recording.ledgers(), contracts.desk);
    expect(today).toEqual(expect.arrayContaining(recording.lines("occurrences.txt")));
  });

  test("a new daemon gives a match the id by which receivers drop repeats, and a computation's window its id", async () => {
    const sandbox = await recording.chain();
    const { monitors, workers } = parse(recording.text("sidereal.yaml"));
    const matches = recording.listed("matches").filter(({ data }) => data.monitor === monitors[0].id);
    const startLedger = matches.at(-1).data.occurrence.block.number;
    const sweeper = workers.find(({ trigger }: any) => trigger.kind === "computation");
    const daemon = await testApi(
      sandbox,
      {
        networks: localNetwork(sandbox, { startLedger }),
        monitors: [{ ...monitors[0], notify: [] }],
        workers: [{ ...sweeper, catchUp: "fire-once", trigger: { ...sweeper.trigger, when: "!result" } }],
      },
      { env: { SIDEREAL_OPERATOR_SECRET: operator.secret() } },
    );
    await eventually(() => daemon.items("/v1/matches")).toMatchObject(matches.map(({ id }) => ({ id })));

    await sandbox.closeLedger();
    await eventually(() => daemon.items("/v1/windows")).toHaveLength(1);
    const [today] = await daemon.items("/v1/windows");
    const recorded = recording.listed("windows").find(({ workerId }) => workerId === sweeper.id);
    expect(today.windowId).toBe(recorded.windowId.replace(recorded.conditionLedger, today.conditionLedger));
  });

  test("activity verdicts have their fingerprints", async () => {
    const { stdout } = await output(["backfill", recording.ledgers(), ...backfills.files]);
    expect(parseLines(stdout)).toMatchObject(recording.records("activity.jsonl"));
  });

  describe.skipIf(!hasCorpus)("on real ledgers", () => {
    test("occurrences have their ids, and activity verdicts their fingerprints", async () => {
      expect(Math.min(...Object.values(corpus).map(({ count }) => count))).toBeGreaterThan(0);
      expect(await corpusDigests(library)).toEqual(corpus);
    });
  });
});
