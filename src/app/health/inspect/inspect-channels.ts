import { inSlices } from "../../../base/in-slices.js";
import type { SorobanRpcClient } from "../../../chain/rpc/client.js";
import type { Database } from "../../../store/database/database.js";
import { SqlChannelStore } from "../../../store/workers/channel-store.js";
import type { NetworkSigner } from "../../../submit/signers/signer.js";
import { channelKeys } from "../../../workers/channels/channel-keys.js";
import { counted, lockedBy, planForList, planToMake } from "../../../workers/channels/channel-plan.js";
import { forecastDemand } from "../../../workers/channels/demand.js";
import { otherOperators, surveyChannels } from "../../../workers/channels/survey.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import type { NetworkConfig } from "../../config/config-schema.js";
import { type Finding, ok, warning } from "./finding.js";

interface Inspected {
  network: string;
  settings: NetworkConfig;
  client: SorobanRpcClient;
  database: Database | undefined;
  operator: string;
  /** Without it, channels that are not in the store cannot be found. */
  signer: NetworkSigner | undefined;
  /** Those that this daemon fires. */
  workers: readonly Worker[];
}

/** Says whether the workers have enough accounts to send from, and what `sidereal run` will spend to get them. */
export async function* inspectChannels(inspected: Inspected): AsyncGenerator<Finding> {
  const { network, settings, client, database, operator, signer, workers } = inspected;
  const { channels, lowBalanceStroops } = settings;
  const subject = `channels of ${network}`;
  const all = database ? await new SqlChannelStore(database).list(network) : [];
  const stored = all.filter((channel) => channel.operator === operator);
  for (const other of await otherOperators(client, all, operator)) {
    const theirs = `${counted(other.channels, "channel")} of ${other.operator}`;
    yield warning(subject, `The store has ${theirs}, which only that key can use or merge`);
  }

  const demand = await inSlices(forecastDemand(workers, await client.latest()));
  if (demand.accounts === 1 && stored.length === 0) return;
  const keys = signer ? await channelKeys(signer) : [];
  const survey = await surveyChannels(client, { operator, stored, keys });
  const { make, shortfall } = channels ? planForList(demand, channels) : planToMake(demand, survey, lowBalanceStroops);

  const idle = channels ? survey.usable.filter((account) => !channels.includes(account)) : [];
  if (idle.length > 0) {
    const advice = "`sidereal channels list` shows them, and `merge` returns their balance";
    yield warning(
      subject,
      `\`channels\` leaves out ${counted(idle.length, "channel")} that the daemon made. ${advice}`,
    );
  }
  if (!channels) for (const { problem } of survey.unusable) yield warning(subject, problem);
  if (make > 0) {
    const detail =
      `The workers need ${demand.accounts} accounts to send from, so \`sidereal run\` will make ${counted(make, "channel")}. ` +
      `That locks ${lockedBy(make)} of the operator's until they are merged. With \`channels: []\` it makes none`;
    yield warning(subject, detail);
  }
  if (shortfall) {
    const { late, message } = shortfall;
    // Workers with no fixed due time may never come due with the others.
    const certain = late !== undefined && late.over > late.unscheduled;
    yield { status: certain ? "error" : "warning", subject, detail: message };
  } else if (make === 0) {
    const accounts = channels ? Math.max(1, channels.length) : survey.usable.length + 1;
    yield ok(subject, `${counted(accounts, "account")} to send from, and the workers need ${demand.accounts}`);
  }
}
