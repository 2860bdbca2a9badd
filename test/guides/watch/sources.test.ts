import { expect, test } from "vitest";
import { eventually } from "../../support/daemon.js";
import { recipe } from "../../support/recipes.js";
import { scene } from "./scene.js";

const page = "docs/operate/sources.md";

/** The recipes have only a network, so this gives it something to deliver. */
const deposits = ({ ACCOUNT, HOOK_URL }) => `
sinks:
  backend: { type: webhook, url: "${HOOK_URL}" }
monitors:
  - { id: deposits, network: mainnet, select: { payments: true, addresses: [${ACCOUNT}] }, notify: [backend] }
`;

test("the spare endpoint is read when the primary goes down", async () => {
  const { sandbox, env, start, pay, amounts } = await scene();
  const [primary, spare] = [await sandbox.addNode(), await sandbox.addNode()];
  Object.assign(env, { RPC_URL: primary.url, SPARE_URL: spare.url, SPARE_KEY: "a-key-of-the-spare" });
  await start(recipe(page, "Add a spare endpoint").configFile(deposits(env)));
  await pay(1n);
  await eventually(amounts).toEqual([1n]);
  expect([primary.count("getLedgers") > 0, spare.count("getLedgers")]).toEqual([true, 0]);
  primary.faults.down = true;
  await pay(2n);
  await eventually(amounts).toEqual([1n, 2n]);
});

test("the archive supplies the ledgers that the node dropped during a stop", async () => {
  const { sandbox, env, start, pay, amounts } = await scene({ retention: 20 });
  const file = recipe(page, "Catch up after a long stop").configFile(deposits(env));
  await (await start(file)).stop();
  await pay(1n);
  await sandbox.closeLedgers(30);
  await pay(2n);
  await start(file);
  await eventually(amounts).toEqual([1n, 2n]);
});

test("a skip passes over the ledgers before the one named, and records them as a gap", async () => {
  const { env, start, pay, amounts } = await scene();
  const daemon = await start(recipe(page, "Catch up after a long stop").configFile(deposits(env)));
  const steps = (LEDGER: number) =>
    recipe(page, "Skip ledgers that you cannot get").linesOf("curl", { LEDGER: `${LEDGER}` });
  const [pause] = steps(0);
  await daemon.curl(pause);
  await pay(1n);
  const { ledger } = await pay(2n);
  for (const words of steps(ledger).slice(1)) await daemon.curl(words);
  await eventually(amounts).toEqual([2n]);
  expect(daemon.status().gaps).toBe(1);
});
