// Reads the store for monitors on different contracts, as the daemon reads an archive. Compiling them is not timed.
import { randomBytes } from "node:crypto";
import { StrKey } from "@stellar/stellar-sdk";
import { openExport } from "../../dist/chain/exports/open-export.js";
import { createDecoder } from "../../dist/decode/decoder.js";
import { cpuTime } from "../support/cpu-time.js";

const { directory, span, contractId, monitors } = JSON.parse(process.argv[2]!);
const reader = await openExport([directory]);
const subscriptions = Array.from({ length: monitors }, (_, index) => ({
  id: `monitor-${index}`,
  select: { events: ["transfer"], addresses: [index === 0 ? contractId : StrKey.encodeContract(randomBytes(32))] },
}));
const decoder = await createDecoder(subscriptions, { networkPassphrase: await reader.networkPassphrase() });

async function countMatches(): Promise<number> {
  let count = 0;
  for await (const ledger of reader.ledgers(span)) count += decoder.decode(ledger).matches.length;
  return count;
}

console.log(JSON.stringify(await cpuTime(countMatches)));
