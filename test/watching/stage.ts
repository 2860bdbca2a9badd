import { formatAddress } from "../../src/chain/xdr/address.js";
import { testApi } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { testReceiver } from "../support/receiver.js";
import { testSandbox } from "../support/sandbox.js";

/** A sandbox with two accounts, and a webhook named `hook`. */
export async function stage(answer?) {
  const sandbox = await testSandbox();
  const receiver = await testReceiver(answer);
  const [payer, payee] = [sandbox.createAccount(), sandbox.createAccount().publicKey()];
  const pay = async (amount, from = payer) => sandbox.confirm(await sandbox.pay(from, payee, BigInt(amount)));
  const sinks = { hook: { type: "webhook", url: receiver.url, retryMs: 10 } };
  /** Each alert once, as a receiver that drops repeats has them. */
  const alerts = () => [
    ...new Map(receiver.accepted().map(({ headers, json }) => [headers["webhook-id"], json])).values(),
  ];
  const types = () => alerts().map(({ type }) => type.replace("monitor.", ""));
  const amounts = () =>
    receiver
      .accepted()
      .flatMap(({ json }) => json.data.occurrence?.args.amount ?? [])
      .map(Number);
  const monitor = (fields) => ({ id: "m", network: "local", notify: ["hook"], ...fields });
  const start = async (config) => {
    const api = await testApi(sandbox, { sinks, ...config });
    const status = async (id = "m") => (await api.get(`/v1/monitors/${id}`)).body.status;
    /** Closes ledgers, and waits until the source has read them. */
    const close = async (count = 1, seconds = 5) => {
      await sandbox.closeLedgers(count, { seconds });
      await api.caughtUp();
      return sandbox.latest.sequence;
    };
    /** Waits until all that is queued has been delivered. */
    const drained = () => eventually(() => api.items("/v1/deliveries?state=pending")).toEqual([]);
    return { ...api, status, close, drained };
  };
  return { sandbox, receiver, sinks, payer, payee, pay, alerts, types, amounts, monitor, start };
}

export const payments = { payments: true };

export function manyAddresses(count) {
  const payload = Buffer.alloc(32, 1);
  return Array.from({ length: count }, (_, number) => {
    payload.writeInt32BE(number);
    return formatAddress({ kind: "account", payload });
  });
}
