import { expect, test } from "vitest";
import { transfer } from "../../../test/support/alerts.js";
import { MatchList } from "./match-list.js";

test("matches come back as they were added, whether or not neighbours have the same monitors", () => {
  const matches = ["ab", "ab", "abc", "ba", "ba", "b", "b", "bb", "ab"].flatMap((monitors, ledger) => {
    const occurrence = transfer(ledger);
    return monitors.split("").map((subscriptionId) => ({ subscriptionId, occurrence }));
  });
  const list = new MatchList();
  for (const match of matches) list.add(match);
  expect([list.size, [...list]]).toEqual([17, matches]);
});
