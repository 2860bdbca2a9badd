// The types of `sidereal spec --typescript`, held against what the decoder gives for every real spec.
import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openExport } from "../src/chain/exports/open-export.js";
import { createDecoder } from "../src/decode/decoder.js";
import { compileSpec } from "../src/decode/specs/compile-spec.js";
import { loadSpec } from "../src/decode/specs/load-spec.js";
import { PROTOCOLS } from "../src/decode/specs/protocols/protocol-spec.js";
import { readSpecFile } from "../src/decode/specs/spec-file.js";
import { specModule } from "../src/decode/typing/spec-module.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { readJson } from "./support/corpus-ledgers.js";
import { specValues } from "./support/spec-values.js";
import { packScVals } from "./support/specs.js";
import { expressionOf, outlineOf, typeErrors } from "./support/type-check.js";

const DRAWS = 3;

function seeded() {
  const numbers = fc.sample(fc.noBias(fc.nat(999)), { seed: 17, numRuns: 10_007 });
  let index = 0;
  return () => numbers[index++ % numbers.length] / 1000;
}

/** Pairs of a type's name and a value that was decoded from a random one of that type. */
function drawn(spec, next) {
  const values = specValues(spec.entries, next);
  return spec.entries.flatMap((entry) => {
    const { function_v0: declared, event_v0: event } = entry;
    // Alone with the types, an entry's values cannot be taken for those of a namesake.
    const own = compileSpec([entry, ...spec.entries.filter((it) => !it.function_v0 && !it.event_v0)]);
    const draw = () => {
      if (event) {
        const { topics, data } = values.event(event);
        const { bytes, offsets } = packScVals([...topics, data]);
        const view = { bytes, topicsAt: offsets.slice(0, -1), dataAt: offsets.at(-1) };
        return [[`Events[${JSON.stringify(event.name)}]`, own.events[0].decode(view, "strkey")]];
      }
      const { bytes, offsets } = packScVals(declared.inputs.map(({ type }) => values.of(type)));
      const result = packScVals([values.of(declared.outputs[0] ?? "void")]).bytes;
      return [
        [`Calls["${declared.name}"]`, own.functions[0].decode(bytes, offsets, "strkey")],
        [`Results["${declared.name}"]`, own.functions[0].decodeResult(result)],
      ];
    };
    return declared || event ? Array.from({ length: DRAWS }, draw).flat() : [];
  });
}

/** Copies of a call's or an event's `args` that must not pass for it: one misspelt, one with a number for a bigint. */
function spoilt(args) {
  const [name] = Object.keys(args);
  const { [name]: value, ...others } = args;
  const wide = Object.keys(args).find((key) => typeof args[key] === "bigint");
  return [name && { ...others, [`${name}x`]: value }, wide && { ...args, [wide]: 1 }].filter(Boolean);
}

/** For each spec, one of each form of occurrence that its contracts have on mainnet. */
async function mainnetSamples(names, specs) {
  const contracts = Object.entries(readJson("specs/CONTRACTS.json"));
  const subscriptions = specs.flatMap((spec, index) => {
    const addresses = contracts.flatMap(([id, fitting]) => (fitting.includes(names[index]) ? id : []));
    return addresses.length > 0 ? { id: `${index}`, specs: [spec], select: { addresses }, includeFailed: true } : [];
  });
  const reader = await openExport([corpusPath("galexie-pubnet"), corpusPath("ledgers/pubnet")]);
  const decoder = await createDecoder(subscriptions, { networkPassphrase: await reader.networkPassphrase() });
  const samples = specs.map(() => new Map());
  for (const span of await reader.spans()) {
    for await (const ledger of reader.ledgers(span)) {
      for (const { subscriptionId, occurrence } of decoder.decode(ledger).matches)
        samples[subscriptionId].set(outlineOf([occurrence.schema, occurrence.args]), occurrence);
    }
  }
  return samples;
}

test.skipIf(!hasCorpus)(
  "every spec's types compile, take what is decoded, and refuse a misspelt argument",
  async () => {
    const names = readdirSync(corpusPath("specs")).filter((name) => name.endsWith(".xdr"));
    const paths = [...names.map((name) => `specs/${name}`), "protocol-30/long-names.spec.xdr"];
    const specs = await Promise.all(paths.map(async (path) => loadSpec(await readSpecFile(corpusPath(path)))));
    for (const protocol of PROTOCOLS) specs.push(await loadSpec({ protocol }));
    const real = await mainnetSamples(names, specs);
    const next = seeded();
    const files = {};
    const counts = { drawn: 0, real: 0, refused: 0 };

    for (const [index, spec] of specs.entries()) {
      const lines = new Set([`import type * as types from "./spec-${index}.js";`]);
      for (const [type, value] of drawn(spec, next)) {
        expect(value, `${paths[index]} ${type}`).toBeDefined();
        lines.add(`(${expressionOf(value)}) satisfies types.${type};`);
        if (/^Results/.test(type) || counts.drawn++ % DRAWS > 0) continue;
        for (const args of spoilt(value)) {
          lines.add(`// @ts-expect-error\n(${expressionOf(args)}) satisfies types.${type};`);
          counts.refused++;
        }
      }
      for (const occurrence of real[index].values()) {
        lines.add(`(${expressionOf(occurrence)}) satisfies types.Occurrence;`);
        if (occurrence.schema !== null) counts.real++;
      }
      lines.add("// @ts-expect-error\n(occurrence: types.Occurrence) => occurrence.args.amout;");
      files[`spec-${index}.ts`] = specModule(spec);
      files[`values-${index}.ts`] = [...lines].join("\n");
    }
    expect(typeErrors(files)).toBe("");
    expect(specs.length).toBeGreaterThan(70);
    expect(Math.min(counts.drawn, counts.refused)).toBeGreaterThan(1000);
    expect(counts.real).toBeGreaterThan(15);
  },
);
