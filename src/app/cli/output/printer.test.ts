import { Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { openPrinter } from "./printer.js";

const columns = [
  { header: "name", value: (record) => record.name },
  { header: "amount", value: (record) => record.amount },
];

async function printed(format, batches, isTTY = false) {
  let text = "";
  const write = (chunk, _encoding, done) => {
    text += chunk;
    done();
  };
  const printer = openPrinter({ format, columns, stream: Object.assign(new Writable({ write }), { isTTY }) });
  for (const batch of batches) await printer.print(batch);
  await printer.close();
  return text;
}

test("prints jsonl into a pipe and a table on a terminal", async () => {
  const batches = [
    [],
    [{ name: "日本語x", amount: 2n ** 70n }],
    [
      { name: "b", amount: null },
      { name: "c", amount: [1] },
    ],
  ];
  expect(await printed(undefined, batches)).toBe(
    '{"name":"日本語x","amount":"1180591620717411303424"}\n{"name":"b","amount":null}\n{"name":"c","amount":[1]}\n',
  );
  expect(await printed(undefined, batches, true)).toBe(
    "NAME     AMOUNT\n日本語x  1180591620717411303424\nb\nc        [1]\n",
  );
});

test.each(["table", "csv", "jsonl"])("no control character gets through %s", async (format) => {
  const text = await printed(format, [[{ name: "\x1b[2J\x9b\u202e\r\n", amount: { "\x07": "\u2028" } }]]);
  expect(text).toMatch(/^[ -~\n]+$/);
  expect(text.split("\n")).toHaveLength(format === "jsonl" ? 2 : 3);
});

test.each(["\x1b\x9b\u202e\\", "\x7f"])("escaped jsonl still parses to the same text (%#)", async (name) => {
  const text = await printed("jsonl", [[{ name }]]);
  expect(text).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(text)).toEqual({ name });
});

test.each([
  ["=1+1", "'=1+1"],
  [" @SUM(A1)", "' @SUM(A1)"],
  ["-1+2", "'-1+2"],
  ["+1", "'+1"],
  ['=A("x",1)', `"'=A(""x"",1)"`],
  ["a;b", '"a;b"'],
  ["a;=b", "a\\u003b=b"],
  ['a; "@b', '"a\\u003b ""@b"'],
  [["a;=b"], '"[""a\\u003b=b""]"'],
  [-5n, "-5"],
  ["-0.5", "-0.5"],
])("csv writes %s as %s", async (amount, cell) => {
  expect(await printed("csv", [[{ name: "a", amount }]])).toBe(`name,amount\na,${cell}\n`);
});

test("with no records, only csv has a header", async () => {
  expect(await Promise.all(["csv", "table", "jsonl"].map((format) => printed(format, [])))).toEqual([
    "name,amount\n",
    "",
    "",
  ]);
});

test("waits for a slow reader", async () => {
  const waiting = [];
  const stream = new Writable({ highWaterMark: 1, write: (_chunk, _encoding, done) => waiting.push(done) });
  const printing = openPrinter({ format: "jsonl", columns, stream }).print([{ name: "a" }]);
  expect(await Promise.race([printing, nextTurn("waiting")])).toBe("waiting");
  waiting[0]();
  await expect(printing).resolves.toBeUndefined();
});
