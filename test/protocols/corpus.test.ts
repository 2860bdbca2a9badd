import { readFileSync } from "node:fs";
import { Address, contract, Networks } from "@stellar/stellar-sdk";
import { beforeAll, describe, expect, it } from "vitest";
import { readLedger } from "../../src/chain/ledger/read-ledger.js";
import { createDecoder } from "../../src/decode/decoder.js";
import { loadSpec } from "../../src/decode/specs/load-spec.js";
import { PROTOCOLS } from "../../src/decode/specs/protocols/protocol-spec.js";
import { corpusPath, hasCorpus } from "../support/corpus.js";
import { bytesOf, ledgerFiles, readJson, sdkLedgers } from "../support/corpus-ledgers.js";
import { expectedOccurrences, openLedger } from "../support/oracle.js";

/** A contract's protocol goes by the spec of its Wasm. Aquarius's are three kinds of pool, the router and fee collectors. */
const WASMS = {
  blend: /^blend-/,
  soroswap: /^soroswap-/,
  aquarius: /^pubnet-(ae0da5a8|f1077e0b|12fca5a7|06f4207b|131db85e|2ee7c3ca)/,
};

const entriesOf = (name) =>
  new contract.Spec(readFileSync(corpusPath("specs", `${name}.spec.xdr`))).entries.map((entry) => entry.toJson());

describe.skipIf(!hasCorpus)("on the mainnet ledgers", () => {
  /** Every event as the SDK reads it, and what each ready spec finds with no contract listed. */
  const events = [];
  const found = Object.fromEntries(PROTOCOLS.map((protocol) => [protocol, []]));
  const problems = [];

  beforeAll(async () => {
    const subscriptions = PROTOCOLS.map(async (id) => ({ id, specs: [await loadSpec({ protocol: id })] }));
    const decoder = await createDecoder(await Promise.all(subscriptions), { networkPassphrase: Networks.PUBLIC });
    const seen = new Set();
    for (const entry of ledgerFiles.filter(
      ({ network, file }) => network === "pubnet" && !file.includes("reassembled"),
    )) {
      for (const meta of sdkLedgers(entry.file, await bytesOf(entry))) {
        const ledger = openLedger(meta, Networks.PUBLIC);
        if (seen.size === seen.add(ledger.sequence).size) continue;
        events.push(...expectedOccurrences(ledger, Networks.PUBLIC).filter(({ kind }) => kind === "event"));
        const decoded = decoder.decode(readLedger(Buffer.from(meta.toXdr()), Networks.PUBLIC));
        for (const { subscriptionId, occurrence } of decoded.matches) found[subscriptionId].push(occurrence);
        problems.push(...decoded.problems);
      }
    }
  }, 200_000);

  const named = (protocol, schema) => {
    const some = found[protocol].filter((event) => event.schema === schema);
    expect(some).not.toEqual([]);
    return some;
  };
  const beside = ({ tx }, list) => list.filter((other) => other.tx.hash === tx.hash);
  const transfersBeside = (event) =>
    beside(event, events).flatMap(({ name, address, args }) => {
      if (name !== "transfer" || args.amount === undefined) return [];
      return { token: address, from: args.from, to: args.to, amount: args.amount };
    });
  const having = (fields) => expect.objectContaining(fields);

  it.each([
    ["blend", { Supply: 3 }],
    ["soroswap", { PairSwap: 2, PairSync: 2 }],
    ["aquarius", { Trade: 17, UpdateReserves: 17, PoolState: 4, RouterSwap: 7, ChargeProviderFee: 1 }],
  ])("%s types every event of its contracts as the SDK reads it, and nobody else's", (protocol, counts) => {
    const wasms = readJson("specs", "CONTRACTS.json");
    const own = events.filter(({ address }) => WASMS[protocol].test(wasms[address]?.[0] ?? ""));
    expect(found[protocol].map(({ id }) => id)).toEqual(own.map(({ id }) => id));
    const tally = {};
    for (const [index, { schema, args }] of found[protocol].entries()) {
      tally[schema] = (tally[schema] ?? 0) + 1;
      const { topics, data } = own[index].args;
      if (protocol === "soroswap") expect(args).toEqual(data);
      else expect(Object.values(args)).toEqual([...topics.slice(1), ...(schema === "UpdateReserves" ? [data] : data)]);
    }
    expect(tally).toEqual(counts);
    expect(problems).toEqual([]);
  });

  it("a Blend supply's amount of its asset went from the supplier to the pool", () => {
    for (const event of named("blend", "Supply")) {
      const { asset, from, amount, b_tokens_minted } = event.args;
      expect(transfersBeside(event)).toContainEqual({ token: asset, from, to: event.address, amount });
      expect(b_tokens_minted).not.toBe(amount);
    }
  });

  it("a Soroswap pair received a swap's input and sent its output, and token 0 is the lesser address", () => {
    for (const event of named("soroswap", "PairSwap")) {
      const { address, args } = event;
      const paid = transfersBeside(event).find(({ to }) => to === address);
      const received = transfersBeside(event).find(({ from }) => from === address);
      const isFirst = Buffer.compare(...[paid, received].map(({ token }) => new Address(token).toBuffer())) < 0;
      const [input, output] = isFirst ? [0, 1] : [1, 0];
      expect(args).toEqual({
        to: received.to,
        [`amount_${input}_in`]: paid.amount,
        [`amount_${output}_out`]: received.amount,
        [`amount_${output}_in`]: 0n,
        [`amount_${input}_out`]: 0n,
      });
    }
  });

  it("an Aquarius pool received a trade's input from its user, and sent the output back", () => {
    for (const event of named("aquarius", "Trade")) {
      const { address: pool, args } = event;
      const transfers = transfersBeside(event);
      const sum = (token, from, to) =>
        transfers
          .filter((it) => it.token === token && it.from === from && it.to === to)
          .reduce((all, it) => all + it.amount, 0n);
      // A trade for an exact output takes the most that the user allows, and gives back the rest.
      expect(sum(args.token_in, args.user, pool) - sum(args.token_in, pool, args.user)).toBe(args.in_amount);
      expect(sum(args.token_out, pool, args.user)).toBe(args.out_amount);
      expect(args.fee_amount * 50n).toBeLessThan(args.in_amount + 50n);
    }
  });

  it("the Aquarius router's swap names the pool that traded its input, and the tokens of that pool", () => {
    for (const event of named("aquarius", "RouterSwap")) {
      const { pool, tokens, user, token_in, token_out, in_amount, out_amount } = event.args;
      const trades = beside(event, named("aquarius", "Trade"));
      expect(trades).toContainEqual(
        having({ address: pool, args: having({ token_in, token_out, in_amount, out_amount }) }),
      );
      expect(tokens).toEqual(expect.arrayContaining([token_in, token_out]));
      expect(transfersBeside(event)).toContainEqual(having({ from: user, to: event.address }));
    }
  });

  it("a concentrated pool's tick is that of its price", () => {
    for (const { args } of named("aquarius", "PoolState")) {
      const price = (Number(args.sqrt_price_x96) / 2 ** 96) ** 2;
      expect(args.tick).toBe(Math.floor(Math.log(price) / Math.log(1.0001)));
    }
  });

  it("a provider's fee is what its contract kept of that token", () => {
    for (const event of named("aquarius", "ChargeProviderFee")) {
      const kept = transfersBeside(event)
        .filter(({ token }) => token === event.args.token)
        .reduce(
          (sum, { from, to, amount }) => sum + (to === event.address ? amount : from === event.address ? -amount : 0n),
          0n,
        );
      expect(kept).toBe(event.args.amount);
    }
  });
});

describe.skipIf(!hasCorpus)("the structs in the protocols' own Wasm", () => {
  const typesOf = (fields) => Object.fromEntries(fields.map((field) => [field.name, field.type ?? field.type_]));
  const structIn = (entries, name) =>
    typesOf(entries.find((entry) => entry.udt_struct_v0?.name === name).udt_struct_v0.fields);
  const ours = async (protocol) => (await loadSpec({ protocol })).entries;
  const eventIn = (entries, name) => typesOf(entries.find((entry) => entry.event_v0?.name === name).event_v0.params);

  const soroswap = {
    pair: "Swap Deposit Withdraw Sync Skim",
    router: "Swap Add=AddLiquidity Remove=RemoveLiquidity Init=Initialized",
    factory: "NewPair FeeTo=FeeToSetted Setter=NewSetter Fees=NewFeesEnabled Init=Initialized",
    aggregator: "Swap Update=UpdateProtocols Removed=RemovedProtocol Paused=PausedProtocol NewAdmin Init=Initialized",
  };

  it.each(Object.entries(soroswap))("give the fields of each event of Soroswap's %s", async (role, names) => {
    const untyped = { vec: { element_type: "val" } };
    const byVersion = { distribution: untyped, adapter_addresses: untyped, protocol_id: "val" };
    for (const [name, struct = name] of names.split(" ").map((pair) => pair.split("="))) {
      const theirs = Object.entries(structIn(entriesOf(`soroswap-${role}`), `${struct}Event`));
      const schema = role[0].toUpperCase() + role.slice(1) + name;
      const expected = Object.fromEntries(theirs.map(([field, type]) => [field, byVersion[field] ?? type]));
      expect(eventIn(await ours("soroswap"), schema)).toEqual(expected);
    }
  });

  it("give Blend's auction, reserve and backstop swap", async () => {
    const [blend, v1, v2] = [await ours("blend"), entriesOf("blend-v1-pool"), entriesOf("blend-v2-pool")];
    for (const pool of [v1, v2]) expect(structIn(blend, "AuctionData")).toEqual(structIn(pool, "AuctionData"));
    const { supply_cap, enabled, ...shared } = structIn(blend, "ReserveConfig");
    expect(shared).toEqual(structIn(v1, "ReserveConfig"));
    const added = { supply_cap: supply_cap.option.value_type, enabled: enabled.option.value_type };
    expect({ ...shared, ...added }).toEqual(structIn(v2, "ReserveConfig"));
    expect(eventIn(blend, "EmitterSwap")).toEqual(structIn(entriesOf("blend-v1-emitter"), "Swap"));
  });

  it("give the one event that Aquarius declares", async () => {
    expect(eventIn(await ours("aquarius"), "ClaimFees")).toEqual(eventIn(entriesOf("pubnet-12fca5a7"), "ClaimFees"));
  });
});
