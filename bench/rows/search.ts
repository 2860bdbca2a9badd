import assert from "node:assert/strict";
import { Keypair } from "@stellar/stellar-sdk";
import { openDatabase } from "../../dist/store/database/database.js";
import { reindexAll } from "../../dist/store/notify/search/match-index.js";
import { alert, XLM_CONTRACT } from "../../test/support/alerts.js";
import type { LargeStore } from "../support/large-store.js";
import { median, short, whole } from "../support/row.js";
import { atTwoSizes, measured, timed } from "../support/two-sizes.js";

const TARGET_MS = 100;
const ROUNDS = 3;
const [FIRST_LEDGER, FIRST_TIME] = [63_000_000, 1_781_000_000];
const PER_LEDGER = 100;
const RARE_EVERY = 5_000;
const [busy, rare, absent] = [1, 2, 3].map(() => Keypair.random().publicKey());

const hashOf = (row: number) => `${"a".repeat(54)}${1e9 + row}`;
const ledgerOf = (row: number) => FIRST_LEDGER + Math.floor(row / PER_LEDGER);
const timeOf = (row: number) => new Date((FIRST_TIME + 5 * Math.floor(row / PER_LEDGER)) * 1000).toISOString();

/** Transfers with a transaction and a recipient each. `busy` pays the even ones, which one monitor has, and `rare` few. */
function fillTransfers(store: LargeStore, rows: number): Promise<void> {
  const digits = "cast(1000000000 + i as text)";
  const letters = ["0", "1", "8", "9"].reduce(
    (text, digit, at) => `replace(${text}, '${digit}', '${"WXYZ"[at]}')`,
    digits,
  );
  const stranger = (letter: string) => `'G${letter.repeat(45)}' || ${letters}`;
  const stream = "case i % 2 when 0 then 'even' else 'odd' end";
  const parts = {
    MONITOR: stream,
    FROM: `case when i % 2 = 0 then '${busy}' when i % ${RARE_EVERY} = 1 then '${rare}' else ${stranger("A")} end`,
    TO: stranger("B"),
    HASH: `'${"a".repeat(54)}' || ${digits}`,
  };
  const args = { from: "FROM", to: "TO", asset: "native", amount: 1n };
  const example = alert(1, { args, tx: { hash: "HASH", status: "SUCCESS" } }, "MONITOR").body;
  const block = `{"number":' || (${FIRST_LEDGER} + i / ${PER_LEDGER}) || ',"timestamp":' || (${FIRST_TIME} + 5 * (i / ${PER_LEDGER})) || '}`;
  const body = Object.entries(parts).reduce(
    (text, [name, expression]) => text.replace(`"${name}"`, `"' || ${expression} || '"`),
    example.replace(/\{"number":[^}]*\}/, block),
  );
  return store.fill("messages", rows, {
    id: `'msg_' || ${digits}`,
    stream,
    type: "'monitor.match'",
    network: "'local'",
    body: `'${body}'`,
    created_at: Date.now(),
  });
}

/** Each search, with how many matches it must give. Some pair what is common with what it never goes with. */
function searchesOf(rows: number): [query: string, expected: number][] {
  const middle = Math.round(rows / 2);
  const rares = Math.min(200, Math.ceil(rows / RARE_EVERY));
  return [
    [`tx=${hashOf(1)}`, 1],
    [`tx=${hashOf(0)}`, 0],
    [`tx=${hashOf(2)}&address=${XLM_CONTRACT}&network=local`, 1],
    [`address=${busy}`, 200],
    [`address=${busy}&before=${middle}`, 200],
    [`address=${XLM_CONTRACT}&monitor=odd`, 200],
    [`address=${rare}`, rares],
    [`address=${rare}&fromLedger=${FIRST_LEDGER}&until=${timeOf(rows)}`, rares],
    [`address=${absent}`, 0],
    [`address=${busy}&monitor=odd`, 0],
    [`address=${busy}&monitor=odd&network=local&fromLedger=${FIRST_LEDGER}`, 0],
    [`ledger=${ledgerOf(PER_LEDGER)}`, PER_LEDGER],
    [`toLedger=${ledgerOf(middle)}`, 200],
    [`since=${timeOf(PER_LEDGER)}&until=${timeOf(PER_LEDGER)}`, PER_LEDGER],
    [`until=${timeOf(middle)}&address=${busy}`, 200],
    [`until=${timeOf(middle)}&fromLedger=${ledgerOf(middle) + 1}`, 0],
  ];
}

export const measure = () =>
  atTwoSizes(
    1_000_000,
    (rows) => `The slowest search of ${whole(rows)} matches, for a page of 200`,
    async (rows, store, { start }) => {
      await fillTransfers(store, rows);
      const database = await openDatabase(store.location);
      const indexing = await timed(() => database.transaction(reindexAll).finally(() => database.close()));
      const daemon = await start({ store: store.location });
      const times: { query: string; seconds: number }[] = [];
      const { usage } = await measured(daemon, async () => {
        for (const [query, expected] of searchesOf(rows)) {
          const rounds: number[] = [];
          while (rounds.length < ROUNDS) {
            const { result, seconds } = await timed(() => daemon.text(`/v1/matches?limit=200&${query}`));
            assert.equal(JSON.parse(result).items.length, expected, query);
            rounds.push(seconds);
          }
          times.push({ query, seconds: median(rounds) });
        }
      });
      const { query, seconds } = times.reduce((slowest, time) => (time.seconds > slowest.seconds ? time : slowest));
      const typical = `the median of ${times.length} takes ${whole(1000 * median(times.map((time) => time.seconds)))} ms`;
      return {
        seconds,
        daemon: usage,
        detail: `for ${query}; ${typical}; indexing them all, as an upgrade does, took ${short(indexing.seconds)} s`,
        target: { text: `${TARGET_MS} ms`, met: seconds * 1000 <= TARGET_MS },
      };
    },
  );
