import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testApi } from "../support/api.js";
import { runHere } from "../support/cli.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { tempDir } from "../support/temp-dir.js";
import { payments, stage } from "./stage.js";

/** Runs `sidereal monitor` with a config file that has this in it, and gives the exit code and what it said. */
async function order(config: object, line: string) {
  const file = join(tempDir(), "sidereal.json");
  writeFileSync(file, JSON.stringify(config));
  const { code, stderr } = await runHere(["monitor", ...line.split(" "), "--config", file]);
  return `${code} ${stderr}`;
}

test("orders reach the API's monitors, a stopped daemon's, and those of a file that cannot be read", async () => {
  const { sandbox, pay, alerts, amounts, monitor, start } = await stage();
  const networks = localNetwork(sandbox, { notify: ["hook"] });
  const first = await start({ networks, monitors: [monitor({ select: payments })] });
  const config = { ...first.config, sinks: { hook: { type: "webhook", url: "${NOT_SET}" } } };
  await first.post("/v1/monitors", monitor({ id: "made", select: payments, paused: true }));
  expect(await order(config, "resume made")).toMatch(/^0 made is resumed/);
  expect((await first.status("made")).paused).toBeUndefined();
  expect(await order(config, "resume made")).toBe("0 made was not paused.\n");

  // The mute is counted from the ledger's time, which is far ahead of the host's.
  await first.close(1, 4_000 * 86_400);
  const until = new Date((sandbox.latest.closeTime + 3_600) * 1000).toISOString();
  expect(await order(config, "mute made --for 1h --by ann")).toContain(`0 made is muted until ${until}.`);
  expect((await first.status("made")).muted).toMatchObject({ until, by: "ann" });

  const halfEdited = { ...config, monitors: [{ id: "m" }] };
  expect(await order(halfEdited, "pause m --reason upgrade")).toMatch(/^0 m is paused/);
  expect(await order(halfEdited, "resume m")).toMatch(/^2 error: .*sidereal\.json/s);
  const { ledger } = await pay(1);
  await first.caughtUp();
  expect((await first.status()).paused).toMatchObject({ reason: "upgrade", fromLedger: ledger });
  await first.stop();

  expect(await order(config, "resume m --no-catch-up")).toMatch(/^0 m is resumed.*not replayed/);
  await start(first.config);
  await pay(2);
  await eventually(amounts).toEqual([2]);
  await eventually(() => alerts().find(({ type }) => type === "monitor.unmatched")?.data.toLedger).toBe(ledger);
});

test("an order that cannot be followed is refused with its cause, and changes nothing", async () => {
  const { sandbox, monitor, start } = await stage();
  const off = monitor({ id: "off", select: payments, paused: true, mutedUntil: "2999-01-01T00:00:00Z" });
  const api = await start({ monitors: [monitor({ id: "deposits", select: payments }), off] });
  const { config } = api;
  const theirs = { store: config.store, monitors: [monitor({ id: "theirs", select: payments, notify: [] })] };
  await testApi(sandbox, theirs, { env: { SIDEREAL_OPERATOR_SECRET: sandbox.createAccount().secret() } });
  for (const [line, said] of [
    ["pause deposit", 'There is no monitor deposit. Did you mean "deposits"?'],
    ["pause theirs", "theirs is declared in the config file of a running daemon with the key of G"],
    [`pause deposits --reason ${"x".repeat(1_001)}`, "--reason: "],
    ["mute deposits --for soon", "--for: must be a length of time"],
    ["mute deposits --until 2020-01-01T00:00:00Z", "The mute cannot end at 2020-01-01T00:00:00Z, which has passed"],
    ["mute deposits --until tomorrow", "--until: must be a time with its zone"],
    ["mute deposits --for 1h --until 2999-01-01T00:00:00Z", "option '--until <time>' cannot be used with"],
    ["resume off", "The config file sets paused for the monitor off\nTake paused out of the file"],
    ["unmute off", "The config file sets mutedUntil for the monitor off"],
  ]) {
    expect(await order(config, line)).toContain(`2 error: ${said}`);
  }
  expect(Object.keys(await api.status("deposits")).join()).not.toMatch(/paused|muted/);

  // A paused monitor is not compiled, so nothing has yet found that no contract gives this one's filter its field.
  await order(config, "pause deposits");
  await api.stop();
  const missing = "CAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAD2KM";
  const broken = {
    ...config,
    monitors: [
      monitor({ id: "deposits", select: { addresses: [missing], events: ["queued"] }, where: "args.eta > 0" }),
    ],
  };
  expect(await order(broken, "resume deposits")).toMatch(/^2 error: args has no field eta/);
  expect(await order(config, "resume deposits")).toMatch(/^0 deposits is resumed/);
});
