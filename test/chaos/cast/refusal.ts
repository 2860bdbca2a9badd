import { xdr } from "@stellar/stellar-sdk";
import { owedWindows } from "../audit/calls.js";
import type { Random } from "../random.js";
import type { Strangers } from "./strangers.js";
import { ledgersPass, type Script, type World } from "./world.js";

/** A resting window is simulated this often, so a wait of up to twice that sees none, one or two more refusals. */
const RECHECK_LEDGERS = 12;

/**
 * The target refuses `draw` until a window rests past its grace. Then a stranger opens the gate and makes calls that
 * are owed in the same transaction, in a ledger which the runners have no reason to read until they go back for it.
 */
export async function* refusal(world: World, strangers: Strangers, random: Random): Script {
  const { sandbox, terms } = world;
  const gated = [...terms.editions].filter(([, [{ calls }]]) => calls === "draw").map(([id]) => `'${id}'`);
  const unsettled = `select refused_ledger from windows where state = 'owed' and worker_id in (${gated.join()})`;
  const isShut = () => sandbox.view(terms.target, "is_shut");
  const gate = (shut: boolean) => ({
    contractId: terms.target,
    functionName: "set_shut",
    args: [xdr.ScVal.scvBool(shut)],
  });
  const isOver = () => sandbox.latest.sequence >= terms.until;

  while (!(await isShut())) yield await strangers.route([gate(true)]);
  while (!isOver() && !(await world.rows(unsettled)).some((row) => row.refused_ledger !== null)) yield;
  yield* ledgersPass(random.between(1, 2 * RECHECK_LEDGERS));
  while (await isShut()) {
    const owed = owedWindows(world).filter(({ name }) => name === "draw");
    const called = random.shuffled(owed).slice(0, random.between(1, 3));
    yield await strangers.route([gate(false), ...called.map((window) => strangers.step(window))]);
  }
  // The runners read from the last refusal on, so a new refusal before they have would hide the call from them.
  while ((await world.rows(unsettled)).length > 0) yield;
}
