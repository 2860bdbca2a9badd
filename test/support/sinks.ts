import { once } from "node:events";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";
import { configSchema } from "../../src/app/config/config-schema.js";
import { OpenSinks } from "../../src/app/engine/sinks/open-sinks.js";
import { announceSinks } from "../../src/app/health/sink-notices.js";
import { silentLogger } from "../../src/base/logger.js";
import { TokenDecimals } from "../../src/notify/format/token-decimals.js";
import { Dispatcher } from "../../src/notify/outbox/dispatcher.js";
import { openSink as open } from "../../src/notify/outbox/route.js";
import { sinkSchema } from "../../src/notify/sinks/sink-schema.js";
import { OutboxHistory } from "../../src/store/notify/outbox-history.js";
import { OutboxStore } from "../../src/store/notify/outbox-store.js";
import { SinkHealthStore } from "../../src/store/notify/sink-health-store.js";
import { alert, presenter } from "./alerts.js";
import { testDatabase } from "./database.js";

export function openSink(settings, publicOnly = false) {
  const config = sinkSchema.parse(settings);
  const { sink } = open(config, { publicOnly, present: presenter(settings) }, {});
  onTestFinished(() => sink.close?.());
  return sink;
}

/** A loopback mail server. `refusals` maps an address, or `DATA`, to the code and the words that refuse it. */
export async function mailServer() {
  const mails = [];
  const refusals = new Map<string, [number, string]>();
  const refusalOf = (key: string) => {
    const [responseCode, words] = refusals.get(key) ?? [];
    return words ? Object.assign(new Error(words), { responseCode }) : null;
  };
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disabledCommands: ["STARTTLS"],
    disableReverseLookup: true,
    onAuth: ({ password }, _session, done) =>
      password === "right" ? done(null, { user: 1 }) : done(new Error(`no such login: ${password}`)),
    onMailFrom: ({ address }, _session, done) => done(refusalOf(address)),
    onRcptTo: ({ address }, _session, done) => done(refusalOf(address)),
    onData: (stream, { envelope }, done) =>
      void text(stream).then((raw) => {
        if (!refusals.has("DATA")) mails.push({ raw, to: envelope.rcptTo.map((to) => to.address) });
        done(refusalOf("DATA"));
      }),
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const { port } = server.server.address();
  const settings = { type: "email", host: "127.0.0.1", port, tls: "none", user: "u", password: "right" };
  return { mails, refusals, settings: { ...settings, from: "a@example.com", to: ["b@example.com"] } };
}

/**
 * An outbox and its sinks, on a clock that only the test moves. A sink is given as its settings, or as the `send` of a
 * custom one.
 */
export async function testOutbox(sinks: Record<string, object>) {
  const clock = { time: 1_800_000_000_000, now: () => clock.time, sleep: async (ms) => void (clock.time += ms) };
  const database = await testDatabase({ clock });
  const [outbox, history, health] = [OutboxStore, OutboxHistory, SinkHealthStore].map((Store) => new Store(database));

  /** Another process on the same store. */
  async function replica(declared = sinks, notify = []) {
    const entries = Object.entries(declared);
    const custom = entries.filter(([, sink]) => typeof sink === "function");
    const types = Object.fromEntries(custom.map(([name, send]) => [`custom-${name}`, () => ({ send })]));
    const settings = entries.map(([name, sink]) => [
      name,
      typeof sink === "function" ? { type: `custom-${name}` } : sink,
    ]);
    const input = { networks: { mainnet: { notify } }, sinks: Object.fromEntries(settings) };
    const config = configSchema(Object.keys(types)).parse(input);
    const tokens = new TokenDecimals(async () => undefined, clock);
    const routes = new OpenSinks(types, config.networks, tokens);
    await routes.apply(config, () => false);
    onTestFinished(() => routes.close());
    const options = { outbox, health, clock, leaseMs: 10_000, logger: silentLogger, routes: () => routes.current };
    const dispatcher = new Dispatcher({ ...options, holder: crypto.randomUUID() });
    const work = async () => {
      await dispatcher.drain();
      if ((await announceSinks(database, { config, resources: config })).length > 0) await dispatcher.drain();
    };
    /** Works now, and after each step of the time. */
    const pass = async (seconds: number, step = 1) => {
      await work();
      for (let gone = 0; gone < seconds; gone += step) {
        clock.time += step * 1000;
        await work();
      }
    };
    return { dispatcher, routes, work, pass };
  }

  return {
    ...(await replica()),
    replica,
    clock,
    database,
    outbox,
    history,
    health,
    append: (sink: string, ledgers: number[], monitor?: string) =>
      outbox.append(ledgers.map((ledger) => ({ message: alert(ledger, {}, monitor), sinks: [sink] }))),
    deliveries: async (sink: string) => (await history.deliveries({ sink }, { limit: 200 })).items.reverse(),
  };
}
