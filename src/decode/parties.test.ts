import { Asset, Memo } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { account, assetEvent, call, contract, muxed, sc } from "../../test/support/ledgers.js";
import { decoded, emitting, found } from "../../test/support/selecting.js";
import { testNetwork } from "../../test/support/sources.js";
import { scan } from "../watch/scan/scan.js";

const [alice, bob, carol, issuer] = ["alice", "bob", "carol", "issuer"].map(account);
const pool = contract("pool");
const of = (...addresses) => ({ select: { addresses } });
const names = async (subscription, transactions) => (await found(subscription, transactions)).map(({ name }) => name);

test("an account selects the calls that it makes or is anywhere in the arguments of, each once", async () => {
  const calls = [
    call(pool, "makes", [], bob),
    call(pool, "muxed", [], muxed(bob, 1n)),
    call(pool, "named", [sc.u32(1), sc.address(bob), sc.address(bob)]),
    call(pool, "nested", [sc.vec(sc.vec(), sc.map({ n: sc.u32(1), to: sc.address(muxed(bob, 2n)) }))]),
    call(pool, "other", [sc.address(carol), sc.string(bob)]),
  ].map((operation) => ({ operations: [operation] }));
  expect(await names(of(bob), calls)).toEqual(["makes", "muxed", "named", "nested"]);
  expect(await names(of(muxed(bob, 1n)), calls)).toEqual(["muxed"]);
  expect(await names(of(muxed(bob, 2n)), calls)).toEqual(["nested"]);
  expect(await names(of(bob, pool), calls)).toEqual(["makes", "muxed", "named", "nested", "other"]);
});

test("an account selects the events that have it in a topic, and not in their data", async () => {
  const event = (name, topics, data?) => ({ contract: pool, topics: [sc.symbol(name), ...topics], data });
  const events = emitting(
    assetEvent("transfer", [bob, bob], sc.i128(1n)),
    assetEvent("mint", [carol], sc.i128(1n)),
    event("late", [sc.u32(1), sc.u32(2), sc.u32(3), sc.u32(4), sc.address(bob)]),
    event("nested", [sc.vec(sc.address(alice), sc.address(muxed(bob, 3n)))]),
    event("data", [], sc.address(bob)),
  );
  expect(await names(of(bob), events)).toEqual(["transfer", "late", "nested"]);
  expect(await names(of(muxed(bob, 3n)), events)).toEqual(["nested"]);
});

test("an M address selects what is paid to its account with its id", async () => {
  const paid = (name, parties, amount, id) =>
    assetEvent(name, parties, sc.map({ amount: sc.i128(amount), to_muxed_id: id }));
  const events = emitting(
    paid("transfer", [alice, bob], 1n, sc.u64(42n)),
    paid("mint", [bob], 2n, sc.u64(42n)),
    paid("transfer", [alice, bob], 3n, sc.u64(43n)),
    paid("transfer", [bob, alice], 4n, sc.u64(42n)),
    paid("transfer", [alice, bob], 5n, sc.string("42")),
    assetEvent("transfer", [alice, bob], sc.i128(6n)),
  );
  expect((await found(of(muxed(bob, 42n)), events)).map(({ args }) => args.amount)).toEqual([1n, 2n]);
});

test("a look-alike that names an account does not pass as the asset", async () => {
  const genuine = assetEvent("transfer", [alice, bob], sc.i128(5n), new Asset("USDC", issuer));
  const events = emitting({ ...genuine, contract: pool }, genuine);
  expect((await found(of(bob), events)).map(({ args }) => args.asset)).toEqual([undefined, `USDC:${issuer}`]);
  const typed = await found({ ...of(bob), specs: [{ catalog: "stellar-asset" }] }, events);
  expect(typed.map(({ address }) => address)).toEqual([genuine.contract]);
});

test("fees go to whoever pays them, unless the selector lists other names", async () => {
  const sponsored = [{ source: alice, feeSource: bob, operations: [call(pool, "go")], refund: 10n }];
  expect((await found(of(bob), sponsored)).map(({ name, args }) => [name, args.amount])).toEqual([
    ["fee", 100n],
    ["fee", -10n],
  ]);
  expect(await names({ select: { addresses: [bob], events: ["transfer"] } }, sponsored)).toEqual([]);
});

test("a filter runs only for the monitors of an event's parties", async () => {
  const monitors = Array.from({ length: 1000 }, (_, index) => ({ ...of(account(index)), where: "1 / 0 > 0" }));
  const { problems } = await decoded(monitors, emitting(assetEvent("transfer", [account(7), account(9)], sc.i128(1n))));
  expect(problems.map(({ subscriptionId }) => subscriptionId)).toEqual(["s7", "s9"]);
});

test("a node gives the same events for an account, or for a second topic, as a ledger does", async () => {
  const { sandbox, connect, contract: emitter, payers, first } = await testNetwork();
  const [payer, payee, other] = payers;
  const party = sc.address(payee.publicKey());
  const one = sc.u32(1);
  await sandbox.confirm(await sandbox.pay(payer, muxed(payee.publicKey(), 42n), 1n));
  await sandbox.confirm(await sandbox.pay(payer, payee.publicKey(), 2n, { memo: Memo.id("43") }));
  await sandbox.confirm(await sandbox.pay(payer, other.publicKey(), 3n));
  await sandbox.emit(emitter, [sc.symbol("swap"), one, one, one, sc.vec(party)], sc.i128(4n));
  await sandbox.closeLedger();
  await sandbox.emit(emitter, [sc.string("Pair"), sc.symbol("swap")], sc.i128(5n));
  await sandbox.closeLedger();
  const amounts = async (events, addresses?) => {
    const seen = [];
    for await (const { args } of scan({ rpc: connect(), from: first, events, addresses }))
      seen.push(args.amount ?? args.data);
    return seen;
  };
  const crowd = Array.from({ length: 30 }, (_, index) => account(index));
  expect(await amounts(["transfer", "swap"], [payee.publicKey()])).toEqual([1n, 2n, 4n]);
  expect(await amounts(["transfer"], [...crowd.slice(0, 9), payee.publicKey()])).toEqual([1n, 2n]);
  expect(await amounts(["transfer"], [...crowd, payee.publicKey()])).toEqual([1n, 2n]);
  expect(await amounts(["transfer"], [muxed(payee.publicKey(), 42n)])).toEqual([1n]);
  expect(await amounts(["swap"])).toEqual([4n, 5n]);
  expect(await amounts(["swap"], [emitter])).toEqual([4n, 5n]);
});
