import { EventEmitter, once } from "node:events";
import { expect, test, vi } from "vitest";
import { testDatabase } from "../../../../test/support/database.js";
import { DeclarationStore } from "../../../store/app/declaration-store.js";
import { ResourceStore } from "../../../store/app/resource-store.js";
import { ConfigGate } from "./config-gate.js";

const declaration = { operator: null, monitors: [], specs: {}, sinks: {}, notify: {} };

async function openGate() {
  const database = await testDatabase();
  const [events, stopping] = [new EventEmitter(), new AbortController()];
  const gate = new ConfigGate({ database, events, signal: stopping.signal });
  const stored = async () => ({
    resources: await new ResourceStore(database).version(),
    declarations: await new DeclarationStore(database).version("self"),
    holder: "self",
  });
  gate.open(await stored());
  /** Resolves once a commit is waiting. */
  const blocked = async () => {
    const asked = once(events, "configOutdated");
    const waiting = gate.wait();
    await asked;
    return { waiting };
  };
  return { database, events, stopping, gate, stored, blocked };
}

test.each([
  ["stores a monitor", (database) => new ResourceStore(database).write({ kind: "monitors", id: "new", body: {} })],
  ["publishes its file", (database) => new DeclarationStore(database).publish("other", declaration, 1_000)],
])(
  "when another replica %s, a commit under way is refused, and the next waits until it is applied",
  async (_, edit) => {
    const { database, events, gate, stored, blocked } = await openGate();
    const old = await gate.wait();
    expect(await gate.isStillOpen(database, old)).toBe(true);
    await edit(database);
    expect(await gate.isStillOpen(database, old)).toBe(false);

    const { waiting } = await blocked();
    const askedAgain = vi.fn();
    events.on("configOutdated", askedAgain);
    gate.open(old);
    const latest = await stored();
    gate.open(latest);
    expect(await waiting).toBe(latest);
    expect(askedAgain).not.toHaveBeenCalled();
  },
);

test("a reload, which the store does not show, refuses a commit under way", async () => {
  const { database, gate } = await openGate();
  const version = await gate.wait();
  gate.close();
  expect(await gate.isStillOpen(database, version)).toBe(false);
});

test("a waiting commit fails with the reason that the config cannot be applied, and ends when the daemon stops", async () => {
  const { gate, stopping, blocked } = await openGate();
  gate.close();
  const first = await blocked();
  gate.fail(new Error("the node is away"));
  await expect(first.waiting).rejects.toThrow("the node is away");
  const second = await blocked();
  stopping.abort();
  await expect(second.waiting).rejects.toMatchObject({ name: "AbortError" });
});
