import { Asset, Operation, StrKey, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { everyOperation } from "../../test/support/every-operation.js";
import {
  account,
  asRecorded,
  assetEvent,
  buildLedger,
  call,
  contract,
  muxed,
  sc,
  testPassphrase,
} from "../../test/support/ledgers.js";
import { expectedOccurrences, openLedger, rpcItems } from "../../test/support/oracle.js";
import { readLedger } from "../chain/ledger/read-ledger.js";
import { rpcSlice } from "../chain/ledger/rpc-slice.js";
import { toJson } from "../chain/xdr/json.js";
import { createDecoder } from "./decoder.js";
import { loadSpec } from "./specs/load-spec.js";

const [alice, bob, carol, issuer] = ["alice", "bob", "carol", "issuer"].map(account);
const [token, pool] = ["token", "pool"].map(contract);
const usdc = new Asset("USDC", issuer);
const [classic, assets, raw] = ["classic", "stellar-asset", "raw"].map((catalog) => ({ catalog }));

const pay = (destination, source?) => Operation.payment({ destination, asset: usdc, amount: "1", source });
const emitting = (...events) => [{ operations: [call(token, "go")], events: [events], fee: 0n }];
const ledgerOf = (transactions) => readLedger(buildLedger({ transactions }).bytes, testPassphrase);
const decoderOf = (...subscriptions) =>
  createDecoder(
    subscriptions.map((it, index) => ({ id: `s${index}`, ...it })),
    { networkPassphrase: testPassphrase },
  );

async function select(subscription, transactions) {
  const slice = Array.isArray(transactions) ? ledgerOf(transactions) : transactions;
  const { matches, problems } = (await decoderOf(subscription)).decode(slice);
  expect(problems).toEqual([]);
  return matches.map(({ occurrence }) => occurrence);
}
const names = async (subscription, transactions) => (await select(subscription, transactions)).map(({ name }) => name);
const everything = ledgerOf(everyOperation);

describe("the three catalogs", () => {
  it.each([
    [0, 1],
    [1, 3],
    [1, 4],
    [2, 4],
  ] as const)(
    "agree with the SDK on ledger v%i with meta v%i, and so does the RPC's form",
    async (version, metaVersion) => {
      const { bytes, meta } = buildLedger({ version, metaVersion, transactions: everyOperation });
      const decoded = openLedger(meta, testPassphrase);
      const actual = await select({ includeFailed: true }, asRecorded(readLedger(bytes, testPassphrase)));
      expect(actual).toStrictEqual(expectedOccurrences(decoded, testPassphrase));
      expect(toJson(await select({ includeFailed: true }, rpcSlice(decoded, rpcItems(decoded))))).toBe(toJson(actual));
    },
  );

  it("are tested on all 27 operation types and every asset schema", async () => {
    expect(new Set(everyOperation.map(({ operations }) => operations[0].body.type)).size).toBe(27);
    const events = (await select({ specs: [assets] }, everything)).filter(({ kind }) => kind === "event");
    expect(new Set(events.map(({ schema }) => schema)).size).toBe(10);
  });

  it("write an event with its fields in the documented order", async () => {
    const { bytes, hashes } = buildLedger({
      transactions: emitting(assetEvent("transfer", [alice, bob], sc.i128(100n))),
    });
    const [occurrence] = await select({ select: { events: ["transfer"] } }, readLedger(bytes, testPassphrase));
    expect(toJson(occurrence)).toBe(
      '{"id":"0000004294967300096-0000000000","kind":"event","name":"transfer","schema":"Transfer",' +
        '"address":"CDLZFC3SYJYDZT7K67VZ75HPJVIEUVNIXF47ZG2FB2RMQQVU2HHGCYSC",' +
        `"args":{"from":"${alice}","to":"${bob}","asset":"native","amount":"100"},` +
        `"block":{"number":1000,"timestamp":1700005000},"tx":{"hash":"${hashes[0]}","status":"SUCCESS"}}`,
    );
  });
});

describe("asset events", () => {
  const transfers = { specs: [assets], select: { events: ["transfer"] } };
  const amount = sc.i128(5n);
  const genuine = assetEvent("transfer", [alice, bob], amount, usdc);

  it("match the three- and four-topic forms, and map data with each kind of id", async () => {
    const withId = (id?) => ({ ...genuine, data: sc.map({ amount, note: sc.u32(1), ...(id && { to_muxed_id: id }) }) });
    const ids = [
      sc.u64(7n),
      sc.string("rent"),
      xdr.ScVal.scvBytes(Buffer.alloc(32, 1)),
      xdr.ScVal.scvVoid(),
      undefined,
    ];
    const found = await select(
      transfers,
      emitting(genuine, { ...genuine, contract: token, topics: genuine.topics.slice(0, 3) }, ...ids.map(withId)),
    );
    const args = { from: alice, to: bob, asset: `USDC:${issuer}`, amount: 5n };
    const withMuxed = (to_muxed_id, to_muxed_id_type, to_muxed_id_encoding = null) => [
      "TransferMuxed",
      { ...args, to_muxed_id, to_muxed_id_type, to_muxed_id_encoding },
    ];
    expect(found.map(({ schema, args }) => [schema, args])).toEqual([
      ["Transfer", args],
      ["Transfer", { ...args, asset: null }],
      withMuxed(7n, "id"),
      withMuxed("rent", "text", "utf8"),
      withMuxed(`0x${"01".repeat(32)}`, "bytes", "hex"),
      withMuxed(null, null),
      withMuxed(null, null),
    ]);
  });

  it("do not let a look-alike pass as USDC, or as a fee", async () => {
    const fakes = emitting(
      { ...genuine, contract: token },
      { ...assetEvent("fee", [alice], amount), contract: token },
      genuine,
    );
    expect((await select({ specs: [assets] }, fakes)).map(({ address }) => address)).toEqual([genuine.contract]);
    expect((await select({ select: { events: ["transfer", "fee"] } }, fakes)).map(({ schema }) => schema)).toEqual([
      null,
      null,
      "Transfer",
    ]);
    const filtered = (await decoderOf({ where: `args.asset == "USDC:${issuer}"` })).decode(ledgerOf(fakes));
    expect(filtered).toMatchObject({
      matches: [{ occurrence: { address: genuine.contract } }],
      problems: [{ reason: expect.stringContaining("does not fit") }],
    });
  });
});

describe("transactions", () => {
  const payments = { select: { operations: ["payment"] } };

  it("that failed are left out by default, though their fee is not", async () => {
    const failed = [{ operations: [pay(bob)], failed: true }];
    expect(await names({}, failed)).toEqual(["fee"]);
    expect(await select({ ...payments, includeFailed: true }, failed)).toMatchObject([{ tx: { status: "FAILED" } }]);
  });

  it("inside a fee bump match, under the outer hash, with each operation's own source", async () => {
    const built = buildLedger({
      transactions: [{ source: alice, feeSource: issuer, operations: [pay(bob), pay(bob, carol)] }],
    });
    const tx = { hash: built.hashes[0], status: "SUCCESS", source: alice, feeSource: issuer };
    expect(await select(payments, readLedger(built.bytes, testPassphrase))).toMatchObject([
      { id: "0000004294967300096-op", address: alice, tx },
      { id: "0000004294967300097-op", address: carol, tx },
    ]);
  });
});

describe("selectors", () => {
  it("leave out whatever is not listed", async () => {
    expect(await names({ select: { operations: ["manage_SELL_offer"], functions: ["swap"] } }, everything)).toEqual([
      "swap",
      "ManageSellOffer",
    ]);
    expect(await names({ select: { events: ["executable_update", "no emitter"] } }, everything)).toEqual([
      "no emitter",
      "executable_update",
    ]);
  });

  it("take InvokeHostFunction for every call and host function", async () => {
    const hosted = ["CreateContract", "UploadContractWasm", "CreateContractV2"];
    const subscription = { specs: [classic], includeFailed: true };
    expect(await names({ ...subscription, select: { functions: ["InvokeHostFunction"] } }, everything)).toEqual([
      "transfer",
      "swap",
      ...hosted,
    ]);
    expect((await names(subscription, everything)).slice(0, 4)).toEqual([...hosted, "CreateAccount"]);
  });

  it("find an account wherever an operation's arguments show it, and nowhere else", async () => {
    const all = await select({ specs: [classic], includeFailed: true }, everything);
    // A G address and its M forms share their first 51 characters after the version.
    const shows = (address) => (it) =>
      it.address === address ||
      (it.kind === "operation" && new RegExp(`"[GM]${address.slice(1, 51)}`).test(toJson(it.args)));
    for (const address of [bob, issuer]) {
      const found = await select(
        { specs: [classic], includeFailed: true, select: { addresses: [address] } },
        everything,
      );
      expect(found).toEqual(all.filter(shows(address)));
      expect(found.length).toBeGreaterThan(5);
    }
  });

  it("let a G address cover its M forms, and an M address only itself, each match once", async () => {
    const [one, two] = [muxed(bob, 1n), muxed(bob, 2n)];
    const ledger = ledgerOf([
      { source: alice, operations: [pay(bob), pay(one), pay(two), pay(carol, one), pay(carol), pay(bob, bob)] },
    ]);
    const positions = async (...addresses) =>
      (await select({ select: { addresses, operations: ["payment"] } }, ledger)).map(
        ({ id }) => Number(id.slice(16, 19)) - 96,
      );
    expect(await positions(bob)).toEqual([0, 1, 2, 3, 5]);
    expect(await positions(one)).toEqual([1, 3]);
    expect(await positions(one, bob, bob, alice)).toEqual([0, 1, 2, 3, 4, 5]);
  });

  it("keep an account and a contract with the same bytes apart, and warn when an address cannot match", async () => {
    const twin = StrKey.encodeEd25519PublicKey(StrKey.decodeContract(token));
    const transactions = emitting({ contract: token, topics: [sc.symbol("ping")] });
    expect(await names({ select: { addresses: [token] } }, transactions)).toEqual(["go", "ping"]);
    expect(await names({ select: { addresses: [twin] } }, transactions)).toEqual([]);
    const { warnings } = await decoderOf(
      { select: { addresses: [twin], events: ["ping"] } },
      { select: { addresses: [token, twin], operations: ["payment"] } },
      { select: { addresses: [token], operations: ["payment"] } },
    );
    const message = expect.stringContaining("an operation's address is an account");
    expect(warnings).toEqual([
      { subscriptionId: "s1", message, cannotMatch: false },
      { subscriptionId: "s2", message, cannotMatch: true },
    ]);
  });

  it.each([
    [{ specs: [assets], select: { events: ["tranfser"] } }, /no event "tranfser". Did you mean transfer\?/],
    [{ specs: [assets], select: { functions: ["constructor"] } }, /no function "constructor"/],
    [{ select: { operations: ["paymnet"] } }, /no operation "paymnet". Did you mean Payment\?/],
    [{ select: { operations: ["invoke_host_function"] } }, /under functions/],
    [{ specs: [raw], select: { operations: ["Payment"] } }, /declares no operation/],
    [{ select: { events: [] } }, /events is empty/],
    [{ select: { events: "transfer" } }, /must be a list/],
    [{ select: { event: ["transfer"] } }, /no key "event". Did you mean events\?/],
    [{ specs: [{ catalog: "clasic" }] }, /no catalog "clasic". Did you mean classic\?/],
    [{ specs: [] }, /specs is empty/],
    [{ select: { addresses: [bob.slice(1)] } }, /is not a Stellar address/],
    [{ addressFormat: "base58" }, /strkey or hex/],
    [{ specs: [assets], where: "args.amuont > 5" }, /amuont/],
  ])("refuse %j", async (subscription, message) => {
    await expect(decoderOf(subscription)).rejects.toMatchObject({
      name: "InputError",
      message: expect.stringMatching(message),
    });
    await expect(decoderOf({}, subscription)).rejects.toThrow(/^s1: /);
  });

  it("route each of thousands of subscriptions its own matches", async () => {
    const subscriptions = Array.from({ length: 2000 }, (_, index) => ({ select: { addresses: [account(index)] } }));
    const { matches } = (await decoderOf(...subscriptions)).decode(
      ledgerOf([{ operations: [pay(account(1999)), pay(account(7), account(8))] }]),
    );
    expect(matches.map(({ subscriptionId }) => subscriptionId).sort()).toEqual(["s1999", "s7", "s8"]);
  });
});

describe("contract specs", () => {
  const paid = { events: { transfer: { topics: { payer: "address", payee: "address" }, data: [{ wage: "i128" }] } } };
  const transfer = (contract, data = sc.i128(1n)) => ({
    contract,
    topics: [sc.symbol("transfer"), sc.address(alice), sc.address(bob)],
    data,
  });
  const keys = async (subscription, ...events) => {
    const decoder = await decoderOf({ ...subscription, select: { events: ["transfer"] } });
    const { matches, problems } = decoder.decode(ledgerOf(emitting(...events)));
    expect(problems.filter(({ misfit }) => !misfit)).toEqual([]);
    return matches.map(({ occurrence }) => Object.keys(occurrence.args)[0]);
  };

  it("report a thing once, by the most specific spec that fits", async () => {
    const events = [transfer(token), transfer(token, sc.map({ amount: sc.i128(1n) })), transfer(token, sc.u32(1))];
    expect(await keys({ specs: [raw, assets, await loadSpec(paid)] }, ...events)).toEqual(["payer", "from", "topics"]);
    expect(await keys({ specs: [await loadSpec(paid)] }, ...events)).toEqual(["payer"]);
  });

  it("apply an imported spec to its own contract only", async () => {
    const contractSpecs = new Map([[pool, await loadSpec(paid)]]);
    expect(await keys({ contractSpecs }, transfer(pool), transfer(token))).toEqual(["payer", "from"]);
  });

  it("decode Option<Vec<struct>> and Vec<Val> arguments by name", async () => {
    const input = (name, type) => ({ doc: "", name, type });
    const vec = (element_type) => ({ vec: { element_type } });
    const inputs = [
      input("requests", { option: { value_type: vec({ udt: { name: "Request" } }) } }),
      input("rest", vec("val")),
    ];
    const spec = await loadSpec([
      { udt_struct_v0: { doc: "", lib: "", name: "Request", fields: [input("amount", "i128")] } },
      { function_v0: { doc: "", name: "submit", inputs, outputs: [] } },
    ]);
    const args = [sc.vec(sc.map({ amount: sc.i128(3n) })), sc.vec(sc.u32(1), sc.symbol("a"))];
    expect(await select({ specs: [spec] }, [{ operations: [call(pool, "submit", args)] }])).toMatchObject([
      { kind: "function_call", schema: "submit", address: pool, args: { requests: [{ amount: 3n }], rest: [1, "a"] } },
    ]);
  });

  it("name an event that fixes no topic after its schema", async () => {
    const params = [{ doc: "", name: "who", type: "address", location: "topic_list" }];
    const spec = await loadSpec({
      event_v0: { doc: "", lib: "", name: "Seen", prefix_topics: [], params, data_format: "single_value" },
    });
    const subscription = { specs: [spec], select: { events: ["Seen"] } };
    expect(await select(subscription, emitting({ contract: pool, topics: [sc.address(bob)] }))).toMatchObject([
      { name: "Seen", args: { who: bob } },
    ]);
    expect((await decoderOf(subscription)).needs.events).toEqual([{}]);
  });
});

describe("where and address formats", () => {
  it("filter on StrKey and print hex", async () => {
    const hex = (address) => `0x00${Buffer.from(StrKey.decodeEd25519PublicKey(address)).toString("hex")}`;
    const subscription = {
      select: { operations: ["Payment"] },
      where: `args.destination == "${bob}"`,
      addressFormat: "hex",
    };
    expect(await select(subscription, [{ source: alice, operations: [pay(carol), pay(bob)] }])).toMatchObject([
      {
        address: hex(alice),
        args: { destination: hex(bob), asset: `USDC:${issuer}` },
        tx: { source: hex(alice), feeSource: hex(alice) },
      },
    ]);
  });

  it("report a filter that fails, and go on", async () => {
    const decoder = await decoderOf({ specs: [raw], select: { events: ["ping"] }, where: "args.topics[1] == 1" });
    const ping = (...more) => ({ contract: token, topics: [sc.symbol("ping"), ...more] });
    const { matches, problems } = decoder.decode(ledgerOf(emitting(ping(), ping(sc.u32(1)))));
    expect(problems).toMatchObject([
      { kind: "where-error", subscriptionId: "s0", id: "0000004294967300096-0000000000" },
    ]);
    expect(matches).toHaveLength(1);
  });
});

describe("a filter that needs a field which the reading lacks", () => {
  const named = (name, data) => ({
    contract: token,
    topics: [sc.symbol(name), sc.address(alice), sc.address(bob)],
    data,
  });
  const [fitting, misfit, swap] = [sc.i128(9n), sc.u64(9n)]
    .map((data) => named("transfer", data))
    .concat(named("swap"));

  it.each([
    [undefined, "args.amount > 5", misfit, /This transfer does not fit its spec .* no args.amount/],
    [["transfer", "swap"], "args.amount > 5", swap, /No spec declares this swap/],
    [["transfer"], `args.topics[1] == "${alice}"`, fitting, /read as Transfer, so it has no args.topics/],
    [undefined, "args.amount > 5", swap, undefined],
    [undefined, "args.new_admin != address", misfit, undefined],
    [undefined, 'args.topics[0] == "swap"', fitting, undefined],
    [["transfer"], "schema != null && args.amount > 5", misfit, undefined],
  ])("of %j under %s is an error only if the filter was meant for it (%#)", async (events, where, event, reason) => {
    const { matches, problems } = (await decoderOf({ select: { events }, where })).decode(ledgerOf(emitting(event)));
    expect(matches).toEqual([]);
    expect(problems).toMatchObject(reason ? [{ kind: "where-error", reason: expect.stringMatching(reason) }] : []);
  });

  it("is an error for a call whose arguments do not fit", async () => {
    const decoder = await decoderOf({ select: { functions: ["transfer"] }, where: "args.amount > 5" });
    const { problems } = decoder.decode(ledgerOf([{ operations: [call(token, "transfer", [sc.u32(1)])] }]));
    expect(problems).toMatchObject([{ reason: expect.stringContaining("does not fit") }]);
  });
});

describe("what could never match", () => {
  const moves = { events: ["transfer"], operations: ["payment"] };

  it.each([
    ['args.asset == "XLM"', /written "native" for XLM/],
    ['args.asset in ["native", "USDC"]', /CODE:ISSUER/],
    [`"USDC:${issuer.slice(0, -1)}" != args.asset`, /has 56 characters/],
    ['tx.status == "success"', /Did you mean "SUCCESS"/],
    ['tx.memo.type == "MEMO_TEXT"', /Did you mean "text"/],
    ['kind == "events"', /Did you mean "event"/],
    ['args.to_muxed_id_type == "txt"', /Did you mean "text"/],
  ])("is refused at load: %s", async (where, message) => {
    await expect(decoderOf({ select: moves, where })).rejects.toThrow(message);
  });

  it("leaves real assets alone, and codes where AllowTrust is selected too", async () => {
    const where = `args.asset in ["native", "USDC:${issuer}"]`;
    expect(await select({ select: moves, where }, [{ operations: [pay(bob)] }])).toHaveLength(1);
    await decoderOf({ select: { operations: ["payment", "allow_trust"] }, where: 'args.asset == "USDC"' });
  });

  it("includes a case that a contract's enum or union does not have", async () => {
    const inputs = ["Side", "Feed"].map((name) => ({ name: name.toLowerCase(), type: { udt: { name } } }));
    const spec = await loadSpec([
      { udt_enum_v0: { name: "Side", cases: [{ name: "Buy", value: 0 }] } },
      { udt_union_v0: { name: "Feed", cases: [{ void_v0: { name: "Other" } }] } },
      { function_v0: { name: "trade", inputs, outputs: [] } },
    ]);
    const load = (where) => decoderOf({ specs: [spec], where });
    await load('args.side == "Buy" && args.feed.tag == "Other"');
    await expect(load('args.side == "buy"')).rejects.toThrow('Did you mean "Buy"');
    await expect(load('args.feed.tag == "other"')).rejects.toThrow('Did you mean "Other"');
  });

  it("gives a warning where raw takes a name that looks mistyped", async () => {
    const select = { events: ["tranfer", "swap", "mint", "Fee"], functions: ["Approve", "plant"] };
    const { warnings } = await decoderOf({ select });
    expect(warnings.map(({ message }) => /Did you mean (\w+)/.exec(message)[1])).toEqual([
      "transfer",
      "fee",
      "approve",
    ]);
  });
});

describe("undecodable things", () => {
  it("are reported by id and stepped over in an RPC's answer", async () => {
    const decoded = openLedger(
      buildLedger({ transactions: [{ operations: [pay(bob)] }, { operations: [pay(carol)] }] }).meta,
      testPassphrase,
    );
    const { events, transactions } = rpcItems(decoded);
    events[0].topic[0] = "AAAADwAAAAM=";
    transactions[0].envelopeXdr = transactions[0].envelopeXdr.slice(0, 40);
    const { matches, problems } = (await decoderOf({})).decode(rpcSlice(decoded, { events, transactions }));
    expect(problems).toMatchObject([
      { kind: "undecodable", id: events[0].id },
      { kind: "undecodable", id: "0000004294967300096-tx" },
    ]);
    expect(matches.map(({ occurrence }) => occurrence.id)).toEqual(["0000004294967304192-op", events[1].id]);
  });

  it("are reported once when a value is too deep, without hiding the rest of the ledger", async () => {
    const { bytes } = buildLedger({ transactions: emitting({ contract: token, topics: [], data: sc.symbol("deep") }) });
    const leaf = Buffer.from(sc.symbol("deep").toXdr());
    const at = bytes.indexOf(leaf);
    const nesting = Buffer.from("000000100000000100000001".repeat(300), "hex");
    const ledger = readLedger(Buffer.concat([bytes.subarray(0, at), nesting, bytes.subarray(at)]), testPassphrase);
    const { matches, problems } = (await decoderOf({}, { specs: [raw] })).decode(ledger);
    expect(problems).toEqual([
      { kind: "undecodable", id: ledger.events[0].id, reason: expect.stringContaining("200 deep") },
    ]);
    expect(matches.map(({ occurrence }) => occurrence.name)).toEqual(["go", "go"]);
  });
});

describe("needs", () => {
  const needsOf = async (...selectors) => (await decoderOf(...selectors.map((select) => ({ select })))).needs;

  it("ask only for what the selectors can match", async () => {
    expect(await needsOf({})).toEqual({ transactions: true, events: [{}], classicEvents: true });
    expect(await needsOf({ addresses: [bob] })).toEqual({ transactions: true, events: [{}], classicEvents: true });
    expect(await needsOf({ addresses: [bob], operations: ["payment"] })).toEqual({
      transactions: true,
      events: [],
      classicEvents: false,
    });
    expect(await needsOf({ addresses: [muxed(bob, 1n)], events: ["mint", "swap"] })).toEqual({
      transactions: false,
      events: [
        { parties: { addresses: [bob], topics: [1, 2, 3] }, names: ["mint"], secondTopics: ["mint"] },
        { names: ["swap"], secondTopics: ["swap"] },
      ],
      classicEvents: true,
    });
    expect(await needsOf({ events: ["swap"], addresses: [token] }, { events: ["swap"], addresses: [pool] })).toEqual({
      transactions: false,
      events: [{ contractIds: [token, pool], names: ["swap"], secondTopics: ["swap"] }],
      classicEvents: false,
    });
    expect(await needsOf({ events: ["mint"] }, { events: ["mint"], addresses: [pool] })).toMatchObject({
      events: [{ names: ["mint"] }],
      classicEvents: true,
    });
  });

  it("do not ask for classic events from a contract that is known to run Wasm", async () => {
    const needsWith = async (spec) =>
      (await decoderOf({ select: { addresses: [pool] }, contractSpecs: new Map([[pool, spec]]) })).needs;
    expect((await needsWith({ events: [], functions: [], errors: new Map() })).classicEvents).toBe(false);
    expect((await needsWith(assets)).classicEvents).toBe(true);
  });
});

it("warns of an event that is selected by its schema's name, and gives the name to use", async () => {
  const schema = "lending_pool::events::ReserveConfigurationQueued";
  const spec = await loadSpec({ events: { [schema]: { prefix: ["queued"] } } });
  const { warnings } = await decoderOf({ specs: [spec, raw], select: { events: [schema] } });
  expect(warnings).toMatchObject([{ message: expect.stringContaining("Did you mean queued?") }]);
});
