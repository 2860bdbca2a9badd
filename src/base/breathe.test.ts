import { stat } from "node:fs/promises";
import { expect, test } from "vitest";
import { breathe } from "./breathe.js";

test("a timer has a turn after each long step of work that began in an I/O callback", async () => {
  await stat(import.meta.filename);
  const order: string[] = [];
  await breathe();
  for (let step = 0; step < 3; step++) {
    setTimeout(() => order.push("timer"), 0);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 40);
    await breathe();
    order.push("work");
  }
  expect(order).toEqual(["timer", "work", "timer", "work", "timer", "work"]);
});
