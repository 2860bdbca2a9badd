import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { alarm, alert, notice, resolution } from "../../../test/support/alerts.js";
import { testReceiver } from "../../../test/support/receiver.js";
import { openSink } from "../../../test/support/sinks.js";
import { sinkSchema } from "../sinks/sink-schema.js";

const secret = Buffer.from("a key of twenty-four bytes").toString("base64");

/** What a receiver that checks signatures gets for each alert. */
async function posted(body, ...alerts) {
  const { url, requests } = await testReceiver();
  const sink = openSink({ type: "webhook", url, secret, body });
  for (const each of alerts) await sink.send([each], new AbortController().signal);
  return requests.map((request) => new Webhook(secret).verify(request.body, request.headers));
}

test("text from the chain arrives as the string that it is", async () => {
  const marks = [
    '"',
    "\\",
    "\n",
    "\u0000",
    "\u2028",
    "\ud800",
    "😀",
    "{{network}}",
    "{{json tx}}",
    '","x":"',
    "$&",
    "<",
  ];
  const notes = marks.flatMap((first) => marks.map((second) => first + second));
  const body = { a: "{{args.note}}", b: ["<{{{args.note}}}>"], c: "{{json args.note}}" };
  expect(await posted(body, ...notes.map((note) => alert(7, { args: { note } })))).toEqual(
    notes.map((note) => ({ a: note, b: [`<${note}>`], c: note })),
  );
});

test("only a json tag places a value as it is, and a big integer stays a string", async () => {
  const args = { big: 2n ** 100n, list: [1, { a: null }], none: null };
  const body = {
    whole: ["{{json args}}", "{{ json block.number }}", "{{json args.none}}", "{{json args.absent}}"],
    inherited: "{{json args.constructor}}",
    text: ["{{args.list}}", "{{block.number}}", "{{amounts.amount}}"],
    fixed: [1.5, true, null, {}],
  };
  expect(await posted(body, alert(7, { args }))).toEqual([
    {
      whole: [{ big: "1267650600228229401496703205376", list: [1, { a: null }], none: null }, 7, null, null],
      inherited: null,
      text: ['[1,{"a":null}]', "7", "[no amounts.amount]"],
      fixed: [1.5, true, null, {}],
    },
  ]);
});

test("a body may be JSON text", async () => {
  expect(await posted('[{"n": "{{json block.number}}", "id": "{{alertId}}"}]', alert(7))).toEqual([
    [{ n: 7, id: alert(7).id }],
  ]);
});

test("a sentence about matches gives way to a notice or an alarm, and a lone field is null", async () => {
  const body = { channel: "ops", text: "Got {{amounts.amount}}", to: "{{args.to}}", on: "{{network}}" };
  const texts = ["mainnet: source.gap: Something happened", "float: ALARM: result < 500 holds (ledger 10)"];
  expect(await posted(body, notice("source.gap"), alarm())).toEqual(
    texts.map((text) => ({ channel: "ops", text, to: null, on: "mainnet" })),
  );
});

test("a notice or a resolution that the body would hide is sent in the standard form", async () => {
  const alerts = [notice("source.gap"), resolution()];
  expect(await posted({ to: "{{args.to}}", text: "Trouble on {{network}}" }, ...alerts)).toEqual(
    alerts.map(({ body }) => JSON.parse(body)),
  );
});

test("a body can open and close an incident elsewhere", async () => {
  const body = { alias: "{{incident}}", state: "{{#resolved}}ok{{/resolved}}{{^resolved}}bad{{/resolved}}" };
  const [raised, resolved, other] = await posted(body, alarm(), resolution(), alarm({ key: "a" }));
  expect([raised.state, resolved.state]).toEqual(["bad", "ok"]);
  expect(resolved.alias).toBe(raised.alias);
  expect(other.alias).not.toBe(raised.alias);
  const down = await posted(
    { ...body, text: "{{message}}" },
    notice("network.rpc_down"),
    notice("network.rpc_recovered"),
  );
  expect(down.map(({ state }) => state)).toEqual(["bad", "ok"]);
});

const circle = {};
circle.self = circle;

test.each([
  ['{"n": {{block.number}}}', "each tag in quotes"],
  ['"{{summary}}"', "must be keys and values"],
  [{ text: { "{ summary }": null } }, "Put a tag in quotes"],
  [{ "x{{name}}": 1 }, "a key cannot hold a tag"],
  [{ text: "is {{json args}}" }, "must be the whole string"],
  [{ text: "{{#args}}" }, "Unclosed section"],
  [{ text: "{{json blok}}" }, 'Did you mean "block"?'],
  ['{"n": 12345678901234567890}', "Put it in quotes"],
  [{ n: Number.NaN }, "Put it in quotes"],
  [{ text: "x".repeat(16_001) }, "longer than 16000"],
  [{ n: new Set([1]) }, "not a JSON value"],
  [circle, "nested more than 20"],
])("mistaken body %# is refused", (body, said) => {
  const { error } = sinkSchema.safeParse({ type: "webhook", url: "http://127.0.0.1/", body });
  expect(error.issues[0].message).toContain(said);
});

test("a webhook without a body has the settings, and so the fingerprint, that it had in version 0.1", () => {
  expect(JSON.stringify(sinkSchema.parse({ type: "webhook", url: "http://127.0.0.1/" }))).toBe(
    '{"type":"webhook","url":"http://127.0.0.1/","maxAttempts":25,"retryMs":1000}',
  );
});
