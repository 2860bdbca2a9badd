import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CONCERN_KINDS } from "./concern-kinds.js";
import { createPresenter } from "./format/presenter.js";
import { incidentOf, KNOWN_TYPES } from "./outbox/incidents.js";
import { noticeMessage } from "./outbox/message.js";

const root = join(import.meta.dirname, "..");
const sources = readdirSync(root, { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll("\\", "/"))
  .filter(
    (file) =>
      /(?<!\.test)\.ts$/.test(file) && !/(incidents|concern-kinds|sink-listeners|worker-concerns)\.ts$/.test(file),
  )
  .map((file) => ({ file, text: readFileSync(join(root, file), "utf8") }));

/** The runner names its notices without their `worker.`. */
function typesIn(isOwn: (file: string) => boolean): Set<string> {
  const text = sources.flatMap((source) => (isOwn(source.file) ? source.text : [])).join("\n");
  const whole = [...text.matchAll(/"([a-z]+\.[a-z_]+)"/g)].map(([, type]) => type);
  const ofRunner = [...text.matchAll(/\.send(?:For)?\(\s*"([a-z_]+)"/g)].map(([, type]) => `worker.${type}`);
  return new Set([...whole, ...ofRunner].filter((type) => KNOWN_TYPES.includes(type) || ofRunner.includes(type)));
}

const isHealth = (file: string) => /^app\/health\/(findings|concerns)\//.test(file);
const sent = typesIn((file) => !isHealth(file));
const kinds = Object.entries(CONCERN_KINDS);
const incident = (type: string, data = {}) => incidentOf(noticeMessage("net", { id: "", type, message: "", data }, 0));

test("the notices of trouble that the stages send are exactly the kinds of concern that the review leaves to them", () => {
  const isTrouble = (type: string) => incident(type).action === "trigger" && incident(type).severity !== "info";
  const trouble = [...sent].filter((type) => isTrouble(type) && type !== "monitor.match" && type !== "monitor.alarm");
  expect(trouble.sort()).toEqual(kinds.flatMap(([type, kind]) => (kind.isToldByReview ? [] : type)).sort());
});

test("a kind that only the review tells of is one that it looks for", () => {
  const found = typesIn(isHealth);
  expect(kinds.filter(([type, kind]) => kind.isToldByReview && !found.has(type))).toEqual([]);
});

test("every kind's incident can be resolved", () => {
  for (const [type, { endedBy }] of kinds) {
    const { key, action } = incident(type);
    const end = endedBy ? incident(endedBy) : incident("concern.ended", { incident: key, kind: type });
    expect([type, action, end.action, end.key]).toEqual([type, "trigger", "resolve", key]);
  }
});

test("a notice that quotes an expression's error is one line, without the caret", () => {
  const message = "The filter fits only the old spec: No such key: amount\n\n>    1 | args.amount > 5\n              ^";
  const present = createPresenter({ passphraseOf: () => undefined, decimalsOf: () => undefined });
  expect(present(noticeMessage("net", { id: "", type: "monitor.spec_outdated", message }, 0)).line).toBe(
    "net: monitor.spec_outdated: The filter fits only the old spec: No such key: amount >    1 | args.amount > 5",
  );
});
