import { z } from "zod";
import { knownPassphrase } from "../../chain/networks.js";
import { publishedLogSchema } from "../../verify/anchors/log-schema.js";
import { workerConfigSchema } from "../../workers/definition/worker-schema.js";

/** A manifest is also a config, but one that is read as a manifest gives only this. Whatever else it has is dropped. */
export const manifestSchema = z.object({
  networks: z.record(z.string(), z.object({ passphrase: z.string().min(1).optional() })).transform((networks) => {
    const withPassphrase = Object.entries(networks).map(([id, network]) => {
      return [id, { passphrase: network.passphrase ?? knownPassphrase(id) ?? "" }] as const;
    });
    return Object.fromEntries(withPassphrase);
  }),
  workers: z.array(
    workerConfigSchema.transform(({ feeBump: _feeBump, limits: _limits, ...worker }) => ({
      ...worker,
      role: "verify" as const,
      notify: [],
    })),
  ),
  logs: z.array(publishedLogSchema).default([]),
});

export type Manifest = z.output<typeof manifestSchema>;
