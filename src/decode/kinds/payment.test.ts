import { Asset, Keypair, Memo, Operation, StrKey, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import {
  account,
  assetEvent,
  buildLedger,
  call,
  contract,
  muxed,
  sc,
  testPassphrase,
} from "../../../test/support/ledgers.js";
import { MUXED_CONTRACT } from "../../../test/support/muxed-contract.js";
import { testSandbox } from "../../../test/support/sandbox.js";
import { decoded, emitting, found } from "../../../test/support/selecting.js";
import { rpcSlice } from "../../chain/ledger/rpc-slice.js";
import { toJson } from "../../chain/xdr/json.js";
import { scan } from "../../index.js";
import { createDecoder } from "../decoder.js";

const [source, bob, carol, issuer] = ["source", "bob", "carol", "issuer"].map(account);
const [wallet, token] = ["wallet", "token"].map(contract);
const [xlm, usd] = [Asset.native(), new Asset("USD", issuer)];
const [USD, usdContract] = [`USD:${issuer}`, usd.contractId(testPassphrase)];
const five = sc.i128(5n);

const pay = (destination, options = {}) => Operation.payment({ destination, asset: usd, amount: "1.25", ...options });
const payments = (transactions, select = {}, rest = {}) =>
  found({ select: { payments: true, ...select }, ...rest }, transactions);
const argsOf = async (transactions, select = {}) => (await payments(transactions, select)).map(({ args }) => args);
const tokenEvent = (name, parties, data = five, ...more) => ({
  contract: token,
  topics: [sc.symbol(name), ...parties.map(sc.address), ...more],
  data,
});

const assetJson = (asset) => asset.toXdrObject().toJson();
const eur = new Asset("EUR", issuer);
const trade = (bought, amountBought, sold, amountSold) => ({
  order_book: {
    ...{ seller_id: carol, offer_id: "1", asset_sold: assetJson(sold), amount_sold: `${amountSold}` },
    ...{ asset_bought: assetJson(bought), amount_bought: `${amountBought}` },
  },
});
/** 51 stroops of XLM reach Bob as 9 of USD, on a path that sells XLM twice. */
const pathPayment = {
  operations: [
    Operation.pathPaymentStrictReceive({
      ...{ sendAsset: xlm, sendMax: "100", path: [eur, xlm] },
      ...{ destination: bob, destAsset: usd, destAmount: "0.0000009" },
    }),
  ],
  results: [
    {
      op_inner: {
        path_payment_strict_receive: {
          success: {
            offers: [trade(xlm, 30, eur, 3), trade(xlm, 21, eur, 2), trade(eur, 5, xlm, 50), trade(xlm, 50, usd, 9)],
            last: { destination: bob, asset: assetJson(usd), amount: "9" },
          },
        },
      },
    },
  ],
};

describe("a classic payment", () => {
  it("is one record, with the muxed id and the memo apart", async () => {
    const transaction = { operations: [pay(muxed(bob, 2n ** 64n - 1n))], memo: { id: "7" }, feeSource: carol };
    const [hash] = buildLedger({ transactions: [transaction] }).hashes;
    expect((await payments([transaction])).map((payment) => toJson(payment))).toEqual([
      `{"id":"0000004294967300096-0000000000-pay","kind":"payment","name":"payment","schema":"Payment",` +
        `"address":"${usdContract}","args":{"from":"${source}","to":"${bob}","muxed_id":"18446744073709551615",` +
        `"asset":"${USD}","amount":"12500000","units":"1.25","via":"payment","sent":null},` +
        `"block":{"number":1000,"timestamp":1700005000},"tx":{"hash":"${hash}","status":"SUCCESS",` +
        `"source":"${source}","feeSource":"${carol}","memo":{"type":"id","value":"7","encoding":null}}}`,
    ]);
  });

  it("takes no muxed id from the memo or from the sender", async () => {
    const transaction = { source: muxed(source, 1n), operations: [pay(bob)], memo: { id: "7" } };
    expect(await argsOf([transaction])).toMatchObject([{ from: source, muxed_id: null }]);
  });

  it("names an issuer as its sender or its recipient", async () => {
    expect(await argsOf([{ operations: [pay(muxed(issuer, 3n)), pay(bob, { source: issuer })] }])).toMatchObject([
      { from: source, to: issuer, muxed_id: 3n },
      { from: issuer, to: bob },
    ]);
  });

  it.each(["0.0000001", "1", "10", "10000000", "100.001", "922337203685.4775807"])("has %s units", async (amount) => {
    expect(await argsOf([{ operations: [pay(bob, { amount })] }])).toMatchObject([{ units: amount }]);
  });

  it("by a path is what arrived, and none of its trades", async () => {
    const expected = { to: bob, asset: USD, amount: 9n, via: "path_payment", sent: { asset: "native", amount: 51n } };
    expect(await argsOf([pathPayment])).toMatchObject([expected]);
    expect(await argsOf([pathPayment], { addresses: [carol] })).toEqual([]);
    expect(await argsOf([pathPayment], { assets: ["native"] })).toEqual([]);
  });

  it("is not made by a failed transaction, whatever its results show, nor by an empty new account", async () => {
    const claim = Operation.claimClaimableBalance({ balanceId: "0".repeat(72) });
    const transactions = [
      { ...pathPayment, failed: true },
      { operations: [pay(bob), claim], failed: true, feeSource: carol },
      { ...emitting(tokenEvent("transfer", [source, bob]))[0], failed: true },
      { operations: [Operation.createAccount({ destination: bob, startingBalance: "0" })] },
    ];
    expect(await payments(transactions, {}, { includeFailed: true })).toEqual([]);
  });

  it("whose result is missing is a problem, and costs no other payment", async () => {
    const operations = [Operation.accountMerge({ destination: bob }), pay(bob)];
    const { matches, problems } = await decoded([{ select: { payments: true } }], [{ operations }]);
    expect(matches).toHaveLength(1);
    expect(problems).toMatchObject([{ kind: "undecodable", id: "0000004294967300096-0000000000-pay" }]);
  });

  it("has its addresses in hex if asked, while the filter sees StrKeys", async () => {
    const rest = { addressFormat: "hex", where: `args.to == "${bob}"` };
    const hex = (bytes) => Buffer.from(bytes).toString("hex");
    expect(await payments([{ operations: [pay(bob)] }], {}, rest)).toMatchObject([
      {
        address: `0x01${hex(StrKey.decodeContract(usdContract))}`,
        args: { to: `0x00${hex(StrKey.decodeEd25519PublicKey(bob))}`, asset: USD },
      },
    ]);
  });
});

describe("a contract's payment", () => {
  it("has the index of its event in its id", async () => {
    const events = [tokenEvent("approve", [bob]), ...Array(2).fill(tokenEvent("transfer", [source, bob]))];
    expect((await payments(emitting(...events))).map(({ id }) => id)).toEqual([
      "0000004294967300096-0000000001-pay",
      "0000004294967300096-0000000002-pay",
    ]);
  });

  it("by a look-alike has no asset, no units and no issuer, and is not selected as that asset", async () => {
    const forged = (name, parties, asset = USD) => tokenEvent(name, parties, five, sc.string(asset));
    const transactions = emitting(
      forged("transfer", [source, bob]),
      forged("transfer", [source, bob], "native"),
      forged("mint", [bob]),
      forged("burn", [bob]),
      forged("clawback", [bob]),
    );
    const unknown = { address: token, args: { asset: null, units: null, to: bob } };
    expect(await payments(transactions)).toMatchObject([unknown, unknown, { args: { from: null, asset: null } }]);
    expect(await payments(transactions, { assets: [USD, usdContract, "native"] })).toEqual([]);
    expect(await payments(transactions, { addresses: [issuer] })).toEqual([]);
  });

  it.each([
    ["transfer", [issuer, bob], "mint", { from: issuer, to: bob, via: "contract" }],
    ["mint", [carol, bob], "mint", { from: issuer, to: bob, via: "contract" }],
    ["transfer", [bob, issuer], "burn", { from: bob, to: issuer, via: "contract" }],
    ["clawback", [carol, bob], "clawback", { from: bob, to: issuer, via: "clawback" }],
  ])("reads alike as an old %s of %j and as a new %s", async (oldName, parties, newName, expected) => {
    const select = { addresses: [issuer] };
    const old = await payments(emitting(assetEvent(oldName, parties, five, usd)), select);
    expect(old).toMatchObject([{ args: { ...expected, asset: USD, units: "0.0000005" } }]);
    expect(await payments(emitting(assetEvent(newName, [bob], five, usd)), select)).toEqual(old);
  });

  it("to a muxed issuer has the id that the call gave, and that the event lacks", async () => {
    const args = [sc.address(bob), sc.address(muxed(issuer, 4n)), five];
    const burning = (callee) => ({
      operations: [call(callee, "transfer", args)],
      events: [[assetEvent("burn", [bob], five, usd)]],
    });
    expect(await argsOf([burning(usdContract), burning(token)])).toMatchObject([
      { to: issuer, muxed_id: 4n },
      { to: issuer, muxed_id: null },
    ]);
  });

  it("has a muxed id only if that is a number", async () => {
    const withId = (to_muxed_id) => tokenEvent("transfer", [source, bob], sc.map({ amount: five, to_muxed_id }));
    const events = [withId(sc.u64(0n)), withId(sc.string("7")), tokenEvent("transfer", [source, muxed(bob, 8n)])];
    expect(await argsOf(emitting(...events))).toMatchObject([0n, null, 8n].map((id) => ({ to: bob, muxed_id: id })));
  });

  it.each([
    ["a negative amount", tokenEvent("transfer", [source, bob], sc.i128(-5n))],
    ["no amount", tokenEvent("transfer", [source, bob], sc.i128(0n))],
    ["an NFT's number", tokenEvent("transfer", [source, bob], sc.u32(5))],
    ["a map without an amount", tokenEvent("transfer", [source, bob], sc.map({ id: five }))],
    ["a map that is absent", tokenEvent("transfer", [source, bob], xdr.ScVal.scvMap(null))],
    ["one party", tokenEvent("transfer", [bob])],
    ["a party that is no address", tokenEvent("transfer", [bob], five, sc.u32(1))],
    ["no party", tokenEvent("mint", [])],
    ["only its name, as a String", { contract: token, topics: [sc.string("mint")], data: five }],
    ["no topics", { contract: token, topics: [], data: five }],
    ["a longer name", tokenEvent("transfers", [source, bob])],
  ])("is not made by an event with %s", async (_what, event) => {
    expect(await payments(emitting(event))).toEqual([]);
  });

  it("is found although a stranger's meta in its ledger cannot be read", async () => {
    const [transaction] = emitting(tokenEvent("transfer", [source, bob]));
    const ledger = buildLedger({ transactions: [transaction, transaction] });
    const [stranger, own] = ledger.transactionItems;
    const slice = rpcSlice(ledger, { transactions: [{ ...stranger, resultMetaXdr: "AAAACQ==" }, own] });
    const subscription = { id: "s", select: { payments: true } };
    const { matches, problems } = (await createDecoder([subscription], { networkPassphrase: testPassphrase })).decode(
      slice,
    );
    expect([matches.map(({ occurrence }) => occurrence.tx.hash), problems.length]).toEqual([[own.txHash], 1]);
  });
});

describe("addresses and direction", () => {
  const toId = (to, id) => tokenEvent("transfer", [wallet, to], sc.map({ amount: five, to_muxed_id: sc.u64(id) }));
  const transactions = [
    { operations: [pay(bob)], memo: { id: "7" } },
    { operations: [pay(muxed(bob, 7n))] },
    { operations: [pay(carol, { source: muxed(bob, 7n) })] },
    { operations: [pay(bob, { source: bob })] },
    ...emitting(tokenEvent("transfer", [bob, wallet])),
    ...emitting(toId(bob, 7n)),
    ...emitting(toId(MUXED_CONTRACT.contractId, MUXED_CONTRACT.id)),
    ...emitting(toId(MUXED_CONTRACT.contractId, 1n)),
    { source: carol, operations: [pay(issuer, { source })], feeSource: bob },
  ];
  const placeOf = ({ id }) => Number((BigInt(id.slice(0, 19)) >> 12n) & 0xfffffn) - 1;
  const cases: [select: object, places: number[]][] = [
    [{ addresses: [bob], direction: "in" }, [0, 1, 3, 5]],
    [{ addresses: [bob], direction: "out" }, [2, 3, 4]],
    [{ addresses: [bob] }, [0, 1, 2, 3, 4, 5]],
    [{ addresses: [muxed(bob, 7n)], direction: "in" }, [1, 5]],
    [{ addresses: [muxed(bob, 7n)], direction: "out" }, [2]],
    [{ addresses: [muxed(bob, 8n)] }, []],
    [{ addresses: [wallet], direction: "in" }, [4]],
    [{ addresses: [wallet, bob, muxed(bob, 7n)], direction: "both" }, [0, 1, 2, 3, 4, 5, 6, 7]],
    [{ addresses: [MUXED_CONTRACT.contractId] }, [6, 7]],
    [{ addresses: [MUXED_CONTRACT.muxed] }, [6]],
    [{ addresses: [carol] }, [2]],
    [{ addresses: [token] }, []],
    [{ addresses: [bob], assets: [token] }, [4, 5]],
    [{}, [0, 1, 2, 3, 4, 5, 6, 7, 8]],
  ];

  it.each(cases)("%j selects the payments %j", async (select, places) => {
    expect((await payments(transactions, select)).map(placeOf)).toEqual(places);
  });

  it("select the same when all are decoded together", async () => {
    const subscriptions = cases.map(([select]) => ({ select: { payments: true, ...select } }));
    const { matches } = await decoded(subscriptions, transactions);
    const placesOf = (id) => matches.filter((it) => it.subscriptionId === id).map((it) => placeOf(it.occurrence));
    expect(cases.map((_, index) => placesOf(`s${index}`))).toEqual(cases.map(([, places]) => places));
  });
});

describe("a selector", () => {
  const transactions = [{ operations: [pay(bob), pay(bob, { asset: xlm })] }];
  const kindsOf = async (select) => new Set((await found({ select }, transactions)).map(({ kind }) => kind));

  it("gets payments only if it asks, and then nothing else unless it asks", async () => {
    expect(await kindsOf({})).toEqual(new Set(["operation", "event"]));
    expect(await kindsOf({ payments: false })).toEqual(new Set(["operation", "event"]));
    expect(await kindsOf({ payments: true })).toEqual(new Set(["payment"]));
    const all = await kindsOf({ payments: true, events: ["fee"], operations: ["Payment"], assets: ["native"] });
    expect([...all]).toEqual(["operation", "payment", "event"]);
  });

  it.each([
    ...["native", "XLM", "xlm", "stellar:native", xlm.contractId(testPassphrase)].map((name) => [name, "native"]),
    ...[USD, ` USD : ${issuer} `, `USD-${issuer}`, `USD-${issuer}-1`, `stellar:${USD}`, usdContract].map((name) => [
      name,
      USD,
    ]),
  ])("takes the asset %s", async (name, asset) => {
    expect(await argsOf(transactions, { assets: [name] })).toMatchObject([{ asset }]);
  });

  it("does not take an issued XLM for lumens, and doubts a code without capitals", async () => {
    expect(await argsOf(transactions, { assets: [`XLM:${issuer}`] })).toEqual([]);
    const { warnings } = await decoded([{ select: { payments: true, assets: [`usd:${issuer}`, `yXLM:${issuer}`] } }]);
    expect(warnings).toMatchObject([{ message: expect.stringContaining("usd is not USD") }]);
  });

  it.each([
    [{ direction: "in", addresses: [bob] }, "direction (--direction) needs payments (--payments)"],
    [{ payments: false, assets: ["native"] }, "assets (--asset) needs payments (--payments)"],
    [{ payments: true, direction: "in" }, "direction (--direction) needs addresses (--address)"],
    [{ payments: true, direction: "inbound", addresses: [bob] }, "must be in, out or both"],
    [{ payments: "yes" }, "must be true or false"],
    [{ payments: true, assets: [] }, "is empty"],
    [{ payments: true, assets: ["USDC"] }, "USDC needs its issuer"],
    [{ payments: true, assets: [issuer] }, "a token's id starts with C"],
    [{ payments: true, assets: [`USD:${token}`] }, "must be a G address"],
    [{ payments: true, assets: [USD.slice(0, -1)] }, "has 56 characters"],
    [{ payments: true, assets: [`${issuer}:USD`] }, "code comes before its issuer"],
    [{ payments: true, assets: ["US Dollar"] }, "is not an asset"],
  ])("%j is refused", async (select, reason) => {
    await expect(decoded([{ select }])).rejects.toThrow(reason);
  });

  it.each(["%", "USD:%", "%:USD", "a:b:%", "USD %"])("does not repeat a secret key in the asset %s", async (form) => {
    const secret = Keypair.random().secret();
    const error = await decoded([{ select: { payments: true, assets: [form.replace("%", secret)] } }]).catch(
      (it) => it,
    );
    expect(error.message).not.toContain(secret.slice(0, 20));
  });

  it("is told that an asset's contract belongs under assets", async () => {
    const contractSpecs = new Map([[usdContract, { catalog: "stellar-asset" }]]);
    const { warnings } = await decoded([{ select: { payments: true, addresses: [usdContract] }, contractSpecs }]);
    expect(warnings).toMatchObject([{ message: expect.stringContaining("List it under assets") }]);
  });
});

describe("where", () => {
  const transactions = [
    { operations: [pay(muxed(bob, 7n))], memo: { text: "inv-7" } },
    pathPayment,
    ...emitting(tokenEvent("mint", [bob])),
  ];

  it.each([
    ["args.amount >= 10", ["payment"]],
    ["args.muxed_id == 7", ["payment"]],
    ["args.muxed_id == null", ["path_payment", "contract"]],
    ['tx.memo.value == "inv-7"', ["payment"]],
    ['args.sent != null && args.sent.asset == "native" && args.sent.amount > 50', ["path_payment"]],
    [`args.asset == "${USD}" && args.via != "payment"`, ["path_payment"]],
    [`args.from == null && address == "${token}"`, ["contract"]],
  ])("%s", async (where, vias) => {
    expect((await payments(transactions, {}, { where })).map(({ args }) => args.via)).toEqual(vias);
  });

  it.each([
    ["args.amout > 5", "Did you mean amount?"],
    ['args.via == "path"', "never this text"],
    ['args.asset == "USDC"', "CODE:ISSUER"],
    ["args.sent.amont > 5", "Did you mean amount?"],
    ['args.amount == "5"', "without quotes"],
  ])("%s is refused", async (where, reason) => {
    await expect(payments([], {}, { where })).rejects.toThrow(reason);
  });
});

it("a scan of a node finds a contract's deposit and an account's", async () => {
  const sandbox = await testSandbox();
  const [payer, payee] = [sandbox.createAccount(), sandbox.createAccount().publicKey()];
  const lumens = sandbox.deployAsset();
  await sandbox.call(payer, lumens, "transfer", [payer.publicKey(), wallet, 5n]);
  await sandbox.confirm(await sandbox.pay(payer, payee, 6n, { memo: Memo.text("hi") }));
  const options = { rpc: sandbox.url, payments: true, direction: "in", addresses: [wallet, payee], assets: ["XLM"] };
  const seen = [];
  for await (const { args, tx } of scan(options)) seen.push([args.to, args.amount, tx.memo.value]);
  expect(seen).toEqual([
    [wallet, 5n, null],
    [payee, 6n, "hi"],
  ]);
});
