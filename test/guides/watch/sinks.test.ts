import { Account, MuxedAccount } from "@stellar/stellar-sdk";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { eventually } from "../../support/daemon.js";
import { testReceiver } from "../../support/receiver.js";
import { recipe } from "../../support/recipes.js";
import { mailServer } from "../../support/sinks.js";
import { scene, XLM } from "./scene.js";

const sinks = "docs/watch/sinks.md";
const messages = "docs/watch/messages.md";
const webhook = recipe(sinks, "Post alerts to your backend");

test("a backend gets the body shown, with a signature that Standard Webhooks verifies", async () => {
  const { sandbox, env, hook, start, pay } = await scene();
  await start(webhook.configFile());
  await pay(5n);
  const timestamp = new Date(sandbox.latest.closeTime * 1000).toISOString();
  const verified = () => hook.requests.map(({ body, headers }) => new Webhook(env.HOOK_SECRET).verify(body, headers));
  await eventually(verified).toMatchObject([{ ...JSON.parse(webhook.blocks("json")[0]), timestamp }]);
});

test("Slack, Discord, Telegram and email each get the payment in words", async () => {
  const { env, slack, start, pay } = await scene();
  const [discord, telegram, { mails, settings }] = await Promise.all([testReceiver(), testReceiver(), mailServer()]);
  Object.assign(env, { DISCORD_URL: discord.url, TELEGRAM_TOKEN: "123456:ABC-def" });
  const { host, port, tls, user, password } = settings;
  const mocks = { telegram: { apiUrl: telegram.url }, mail: { host, port, tls, user, password } };
  await start(recipe(sinks, "Send alerts to chat or email").configFile(), mocks);
  await pay(125n * XLM);
  const texts = () => [...[slack, discord, telegram].map(({ requests }) => requests[0]?.body), mails[0]?.raw];
  await eventually(texts).toEqual(Array(4).fill(expect.stringContaining("125 XLM")));
  expect(mails[0].to).toEqual(["ops@example.com"]);
});

test("a repaired sink gets what waited, and then its dead letter", async () => {
  const { backend, start, pay, amounts } = await scene();
  const daemon = await start(webhook.configFile(), { backend: { retryMs: 10 } });
  const [list, retry, deadLetters, replay] = recipe(sinks, "Repair a failing sink").commands();
  backend.status = 422;
  await pay(1n);
  await eventually(() => daemon.sidereal(deadLetters)).toMatchObject([{ stream: "payments", attempts: 3 }]);
  backend.status = 410;
  await pay(2n);
  const stopped = { sink: "backend", state: "stopped", reason: expect.stringContaining("410") };
  await eventually(() => daemon.sidereal(list)).toMatchObject([stopped]);

  backend.status = 200;
  await daemon.sidereal(retry);
  await eventually(amounts).toEqual([2n]);
  await daemon.sidereal(replay);
  await eventually(amounts).toEqual([2n, 1n]);
});

test("templates word a deposit, an alarm and its resolution", async () => {
  const { sandbox, env, owner, payer, slack, start, pay } = await scene();
  await sandbox.confirm(await sandbox.pay(owner, payer.publicKey(), 9_500n * XLM));
  await start(recipe(messages, "Write your own message").configFile());
  const texts = () => slack.requests.map(({ json }) => json.text).join("\n");
  await sandbox.closeLedger();
  await eventually(texts).toMatch(/^Top up the float: 499\.99\d* XLM$/);
  const { hash } = await pay(1_250n * XLM, new MuxedAccount(new Account(env.ACCOUNT, "0"), "42").accountId());
  await sandbox.closeLedgers(12);
  await eventually(texts).toMatch(new RegExp(`Received 1,250 XLM for customer 42 \\S*https://\\S+${hash}`));
  await eventually(texts).toMatch(/The float is fine: 1,749\.99\d* XLM/);
});

test("a webhook's body has the shape that the config gives it", async () => {
  const { env, payer, hook, start, pay } = await scene();
  await start(recipe(messages, "Shape a webhook's body").configFile());
  const { ledger } = await pay(2n * XLM);
  await eventually(() => hook.requests).toHaveLength(1);
  const [{ json, headers }] = hook.requests;
  const note = `2 XLM from ${payer.publicKey()}`;
  expect(json).toEqual({ reference: headers["webhook-id"], kind: "monitor.match", note, account: env.ACCOUNT, ledger });
});
