import { messageOf } from "../../base/errors.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { Database, OpenOptions } from "../../store/database/database.js";
import { formatOf } from "../../store/database/migrate.js";
import { CHANNELS_FORMAT, SqlChannelStore } from "../../store/workers/channel-store.js";
import type { ChannelChange } from "../../submit/channels/channels.js";
import type { NetworkSigner } from "../../submit/signers/signer.js";
import { channelKeys } from "../../workers/channels/channel-keys.js";
import { counted } from "../../workers/channels/channel-plan.js";
import { otherOperators, surveyChannels } from "../../workers/channels/survey.js";
import { withStoreIfAny } from "./config-store.js";
import { say, sayLines } from "./output/say.js";

interface Search {
  /** The path of the config that names the store. */
  config: string;
  network: string;
  client: SorobanRpcClient;
  /** With the key, channels are found even if the store does not have them. */
  operator: NetworkSigner | string;
}

/** Does nothing without a store that can hold channels. It never migrates one, which an older daemon may be using. */
function withChannels<T>(config: string, options: OpenOptions, work: (store: SqlChannelStore) => Promise<T>) {
  const ifItHoldsChannels = async (database: Database) =>
    (await formatOf(database)) < CHANNELS_FORMAT ? undefined : work(new SqlChannelStore(database));
  return withStoreIfAny(config, ifItHoldsChannels, { format: 0, ...options });
}

/** The channels that daemons have made for an operator, and that still exist. */
export async function madeChannels({ config, network, client, operator: given }: Search): Promise<string[]> {
  const operator = typeof given === "string" ? given : given.publicKey;
  const keys = typeof given === "string" ? [] : await channelKeys(given);
  // A store that is out of reach must not keep an operator from its money.
  const listed = await withChannels(config, { readOnly: true }, (channels) => channels.list(network)).catch(
    (error: unknown) => sayLines(`${messageOf(error)}. Channels that only the store knows of are left out.`),
  );
  const all = listed ?? [];
  for (const other of await otherOperators(client, all, operator)) {
    const theirs = `${counted(other.channels, "channel")} of ${other.operator}`;
    say(`The store also has ${theirs}, which only that key can use or merge.`);
  }
  const stored = all.filter((channel) => channel.operator === operator);
  const { usable, unusable } = await surveyChannels(client, { operator, stored, keys });
  return [...usable, ...unusable.map(({ account }) => account)];
}

/** Running daemons then stop sending from these in the next ledger. Otherwise they find out within a minute. */
export async function forgetMerged(config: string, network: string, merged: readonly ChannelChange[]): Promise<void> {
  const accounts = merged.map(({ account }) => account);
  const ledger = Math.max(...merged.map((change) => change.ledger));
  await withChannels(config, {}, (channels) => channels.forget(network, accounts, ledger)).catch((error: unknown) => {
    sayLines(`${messageOf(error)}. The daemon will find by itself that the channels are gone.`);
  });
}
