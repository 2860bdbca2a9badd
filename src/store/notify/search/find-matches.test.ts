import { Account, Asset, Keypair, MuxedAccount, Networks, StrKey } from "@stellar/stellar-sdk";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { alert, notice, PAYER, XLM_CONTRACT } from "../../../../test/support/alerts.js";
import { storeLocation, testDatabase } from "../../../../test/support/database.js";
import { combinations } from "../../../../test/support/stored-alerts.js";
import { tempDir } from "../../../../test/support/temp-dir.js";
import { copyStore } from "../../copy-store.js";
import { sourceStore } from "../../watch/source-store.js";
import { OutboxHistory } from "../outbox-history.js";
import { OutboxStore } from "../outbox-store.js";
import { BLOCK, reindexAll } from "./match-index.js";

const [ann, bob, cy] = [1, 2, 3].map(() => Keypair.random().publicKey());
const muxed = (account, id) => new MuxedAccount(new Account(account, "0"), id).accountId();
const append = (database, messages, sinks = []) =>
  new OutboxStore(database).append(messages.map((message) => ({ message, sinks })));

/** The ids of all that a search finds, page after page. */
async function found(database, search, limit = 700) {
  const ids = [];
  let before: string | undefined;
  do {
    const page = await new OutboxHistory(database).matches(search, { limit, before });
    ids.push(...page.items.map(({ id }) => id));
    before = page.next;
  } while (before !== undefined);
  return ids;
}

/** Ledgers are out of order, as they are when a monitor looks back while others follow the tip. */
function transfers(count: number) {
  return Array.from({ length: count }, (_, index) => {
    const ledger = index % 7 === 0 ? 100 + (index % 50) : 1_000 + (index >> 3);
    const facts = { ledger, time: 5 * ledger, tx: `${index >> 1}`.padStart(64, "f"), to: index % 3 ? ann : bob };
    const monitor = index % 2 ? "odd" : "even";
    const block = { number: ledger, timestamp: facts.time };
    const changes = { id: `${index}`, args: { from: PAYER, to: facts.to }, block, tx: { hash: facts.tx } };
    return { ...facts, monitor, message: alert(ledger, changes, monitor) };
  });
}
const messagesOf = (matches) => matches.map(({ message }) => message);
const newestFirst = (matches) => matches.map(({ message }) => message.id).reverse();

test("any combination of criteria finds exactly its matches, newest first", async () => {
  const database = await testDatabase();
  const all = transfers(2.5 * BLOCK);
  await append(database, [...messagesOf(all.slice(0, 10)), notice("worker.missed")]);
  await append(database, messagesOf(all));
  const searches = combinations({
    tx: [all[700].tx],
    address: [bob],
    monitor: ["odd"],
    fromLedger: [120, 1_200],
    until: [5 * 130, 5 * 1_250],
  });
  for (const search of [...searches, { toLedger: 100 }, { since: 5 * 1_300 }]) {
    const { fromLedger = 0, toLedger = 1e9, since = 0, until = 1e9 } = search;
    const expected = all
      .filter(({ tx, to }) => (search.tx ?? tx) === tx && (search.address ?? to) === to)
      .filter(({ monitor }) => (search.monitor ?? monitor) === monitor)
      .filter(({ ledger, time }) => ledger >= fromLedger && ledger <= toLedger && time >= since && time <= until);
    expect(await found(database, search), JSON.stringify(search)).toEqual(newestFirst(expected));
  }
  for (const search of [{ address: cy }, { address: ann, network: "testnet" }, { until: -1 }, { since: 2 ** 41 }]) {
    expect(await found(database, search)).toEqual([]);
  }
});

test("an occurrence that many monitors match is found under each, across blocks and networks", async () => {
  const database = await testDatabase();
  const monitors = Array.from({ length: 400 }, (_, index) => `monitor-${index}`);
  const under = (to) => monitors.map((monitor) => ({ ...alert(1, { args: { to } }, monitor), id: to + monitor }));
  const [anns, bobs, cys] = [ann, bob, cy].map(under);
  const elsewhere = { ...cys[0], id: "elsewhere", network: "testnet" };
  await append(database, [...anns, ...bobs, ...cys, elsewhere]);
  const idsOf = (messages) => messages.map(({ id }) => id).reverse();
  expect(await found(database, { address: bob })).toEqual(idsOf(bobs));
  expect(await found(database, { address: cy, network: "mainnet" })).toEqual(idsOf(cys));
  expect(await found(database, { address: cy, network: "testnet" })).toEqual(["elsewhere"]);
  expect(await found(database, { toLedger: 1, monitor: "monitor-399" })).toEqual(
    idsOf([anns[399], bobs[399], cys[399]]),
  );
});

test("a block that differs from nearly all others is told from them, wherever it lies", async () => {
  const database = await testDatabase();
  const all = Array.from({ length: 40 }, (_, block) => {
    // Of 40 blocks every third is sampled, and these lie between two that are.
    const isOdd = block === 19 || block === 20;
    const message = alert(isOdd ? block : 100 + block, { args: { to: isOdd ? bob : ann } });
    return { isOdd, message: { ...message, seq: 1 + block * BLOCK, created_at: 0 } };
  });
  await database.tables().insertInto("messages").values(messagesOf(all)).execute();
  await database.transaction(reindexAll);
  const [odd, usual] = [true, false].map((side) => newestFirst(all.filter(({ isOdd }) => isOdd === side)));
  for (const search of [{ address: ann }, { fromLedger: 100 }]) expect(await found(database, search)).toEqual(usual);
  for (const search of [{ address: bob }, { toLedger: 99 }]) expect(await found(database, search)).toEqual(odd);
});

test("an address is found as a party, the contract or the token, and a muxed one under its account", async () => {
  const database = await testDatabase();
  await sourceStore(database).create("mainnet", { passphrase: Networks.PUBLIC, cursor: 1, tip: 1 });
  const usd = new Asset("USD", cy);
  const hex = `0x00${Buffer.from(StrKey.decodeEd25519PublicKey(bob)).toString("hex")}`;
  const occurrences = {
    event: { args: { to: ann, to_muxed_id: 7n } },
    memo: { args: { to: ann, to_muxed_id: "7", to_muxed_id_type: "text" } },
    payment: { kind: "payment", args: { to: ann, muxed_id: 8n } },
    operation: { kind: "operation", address: bob, args: { destination: muxed(ann, "7"), asset: `USD:${cy}` } },
    deep: { kind: "function_call", args: { orders: [{ owner: hex }], asset: `USD:${cy}` } },
    caller: { kind: "function_call", args: {}, tx: { hash: "ab", source: muxed(bob, "1") } },
  };
  const alerts = Object.entries(occurrences).map(([name, changes], at) => ({ ...alert(at, changes), id: name }));
  await append(database, alerts);
  const under = async (address) => (await found(database, { address }, 2)).reverse().join(" ");
  expect(await under(ann)).toBe("event memo payment operation");
  expect(await under(muxed(ann, "7"))).toBe("event operation");
  expect(await under(muxed(ann, "8"))).toBe("payment");
  expect(await under(bob)).toBe("operation deep caller");
  expect(await under(XLM_CONTRACT)).toBe("event memo payment deep caller");
  expect(await under(usd.contractId(Networks.PUBLIC))).toBe("operation");
  expect(await under(cy)).toBe("");
});

test.each([1_500, 1_700])("pruning %i matches takes them out of the index, and leaves the rest", async (old) => {
  const clock = { time: 1_000, now: () => clock.time };
  const [database, fresh] = [await testDatabase({ clock }), await testDatabase()];
  const all = transfers(2_200);
  await append(database, messagesOf(all.slice(0, 1)), ["hook"]);
  await append(database, messagesOf(all.slice(1, old)));
  clock.time += 1_000;
  await append(database, messagesOf(all.slice(old)));
  await new OutboxStore(database).prune(500);

  const kept = [all[0], ...all.slice(old)];
  expect(await found(database, { address: PAYER })).toEqual(newestFirst(kept));
  await append(fresh, messagesOf(kept));
  const sizeOf = async (store) =>
    (await sql`select sum(length(members)) as size from match_keys`.execute(store.tables())).rows;
  expect(await sizeOf(database)).toEqual(await sizeOf(fresh));
});

test("matches from before the index are found, however far apart their numbers, and in a copy too", async () => {
  const [location, copy] = [`${tempDir()}/old.db`, await storeLocation()];
  const old = await testDatabase({ location, format: 21 });
  const all = transfers(600);
  const rows = all.map(({ message }, index) => ({ ...message, seq: 1 + index + (index >> 5) * 1e9, created_at: 0 }));
  await old.tables().insertInto("messages").values(rows).execute();
  const expected = newestFirst(all.filter(({ to }) => to === bob));
  expect(await found(await testDatabase({ location }), { address: bob }, 150)).toEqual(expected);
  await copyStore(location, copy);
  expect(await found(await testDatabase({ location: copy }), { address: bob }, 150)).toEqual(expected);
});
