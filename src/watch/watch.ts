import type { Occurrence } from "./decode/occurrence.js";
import { loggerOf, occurrencesOf } from "./scan.js";
import { checkOptions, checkRange, type ScanOptions } from "./scan-options.js";
import { openRpcScan } from "./scan-rpc.js";
import { type Findings, selectionOf } from "./scan-selection.js";
import { noEndpoint, openClient, openSource } from "./scan-source.js";

/** `from` defaults to the tip and `to` to never. `paths` fill in the ledgers that the endpoints have dropped. */
export type WatchOptions = ScanOptions;

/**
 * The occurrences in ledgers as they close, in order, through outages. It ends quietly when the signal aborts.
 *
 * @example
 * for await (const { name, args } of watch({ network: "testnet", addresses: [contractId], signal })) {
 *   console.log(name, args);
 * }
 */
export async function* watch(options: WatchOptions): AsyncGenerator<Occurrence, void> {
  try {
    yield* occurrencesOf((await openWatch(options)).findings, options);
  } catch (error) {
    if (!options.signal?.aborted) throw error;
  }
}

export async function openWatch(options: WatchOptions): Promise<{ from: number; findings: AsyncIterable<Findings> }> {
  checkOptions(options);
  const { to, signal } = options;
  const client = await openClient(options, loggerOf(options));
  if (!client) throw noEndpoint("Following the tip needs an RPC node");
  const { reader: archive, networkPassphrase } = await openSource({ ...options, rpc: client }, signal);
  const selection = await selectionOf(options, networkPassphrase);
  // The start is fixed before any spec is imported, so that no upgrade can fall between the two.
  const from = options.from ?? (await client.latest(signal)).sequence;
  checkRange({ from, to });
  return {
    from,
    findings: await openRpcScan(selection, { client, archive, from, to, logger: loggerOf(options), signal }),
  };
}
