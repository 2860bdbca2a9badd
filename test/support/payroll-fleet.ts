import { RpcHistory } from "../../src/chain/feed/rpc-history.js";
import { verifyWindows } from "../../src/verify/verdicts/verify-windows.js";
import { deployPayroll } from "./sandbox.js";
import { testFleet } from "./workers.js";

export const DAY = 86_400;
export const HOUR = 3_600;

/** A daily payroll, and the worker that the manual gives for it. `offset` moves the schedule from the contract's due time. */
export async function payrollFleet({ sandbox = {}, funds = undefined as bigint | undefined } = {}) {
  const world = await testFleet(sandbox);
  const { sb, fleet } = world;
  const payroll = await deployPayroll(sb, { period: DAY, funds });
  const dueAt = (day: number) => payroll.firstDue + day * DAY;
  const job = (offset = 0, changes: object = {}) =>
    world.worker({
      targetContractId: payroll.id,
      functionName: "disburse",
      trigger: {
        kind: "time",
        schedule: { kind: "interval", everyMs: DAY * 1000, startAt: (dueAt(0) + offset) * 1000, timezone: "UTC" },
      },
      catchUp: "fire-all",
      notDueErrors: [3],
      ...changes,
    });
  /** Closes one ledger at a Unix time. */
  const jumpTo = (time: number) => fleet.advance(1, { seconds: time - sb.latest.closeTime });
  /** Closes a ledger at a time, and enough after it for any grace to end and a refused call to be tried again. */
  const passBy = async (time: number) => {
    await jumpTo(time);
    await fleet.advance(40);
  };
  const periodsPaid = async () => (Number(await sb.view(payroll.id, "next_due")) - payroll.firstDue) / DAY;
  const outsider = async ({ client, registered }) =>
    (await verifyWindows({ revisions: registered[0].revisions, history: new RpcHistory(client) })).verdicts;
  return { ...world, payroll, dueAt, job, jumpTo, passBy, periodsPaid, outsider };
}
