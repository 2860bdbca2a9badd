import { writeFile } from "node:fs/promises";
import type { Command } from "commander";
import { parse } from "yaml";
import { InputError, messageOf } from "../../../base/errors.js";
import { isModule } from "../../config/load-module.js";
import { configOption } from "../config-option.js";

const TEMPLATE = `# Check this file with \`sidereal check\`, and start it with \`sidereal run\`.
# "\${NAME}" reads an environment variable. The operator's key never goes here: it goes in SIDEREAL_OPERATOR_SECRET.

store: sidereal.db # or postgres://…, for several replicas
server: { host: 127.0.0.1, port: 7800 } # the dashboard and the API; off loopback, add a token

networks:
  testnet: # mainnet, testnet and futurenet know their passphrase
    rpc:
      - name: primary
        url: "\${RPC_URL:-https://soroban-testnet.stellar.org}"
    onGap: continue # or halt, where a lost ledger is a lost deposit
    notify: [console] # who hears of gaps and of workers' troubles

sinks: # also webhook, slack, discord, telegram, email, pagerduty and file
  console: { type: stdout, format: text }
  # ops: { type: webhook, url: "https://example.com/hook", secret: "\${HOOK_SECRET}" }

monitors:
  - id: large-transfers
    network: testnet
    spec: { catalog: stellar-asset } # leave it out to use each named contract's own spec
    select:
      events: [transfer]
      addresses: [CDLZFC3SYJYDZT7K67VZ75HPJVIEUVNIXF47ZG2FB2RMQQVU2HHGCYSC] # XLM on testnet
    where: args.amount >= 10000000000 # in stroops: 1,000 XLM
    notify: [console]

workers:
  # - id: payroll
  #   network: testnet
  #   operator: "\${OPERATOR}" # the account of the operator's key, G…
  #   targetContractId: "\${PAYROLL}" # C…
  #   functionName: disburse
  #   trigger: { kind: time, schedule: { kind: cron, expression: "0 0 * * *", timezone: UTC } }
  #   catchUp: fire-all # one call for each window, also after an outage
  #   notDueErrors: [3] # contract errors that only mean "not yet"
`;

/** The same config without its comments. It is JavaScript, so it serves for either kind of module. */
function asModule(): string {
  const settings = JSON.stringify({ ...parse(TEMPLATE), workers: [] }, null, 2)
    .replaceAll(/"(\w+)":/g, "$1:")
    .replaceAll(/"\$\{(\w+):-(.*?)\}"/g, 'process.env.$1 ?? "$2"');
  return `${TEMPLATE.split("\n", 1)[0]?.replace("#", "//")}
// The operator's key never goes here: it goes in SIDEREAL_OPERATOR_SECRET.
import { defineConfig } from "sidereal";

export default defineConfig(${settings});
`;
}

export function define(command: Command): void {
  command.addOption(configOption()).action(async ({ config }: { config: string }) => {
    try {
      await writeFile(config, isModule(config) ? asModule() : TEMPLATE, { flag: "wx" });
    } catch (cause) {
      const exists = (cause as NodeJS.ErrnoException).code === "EEXIST";
      const reason = exists ? "it is already there. Name another with --config" : messageOf(cause);
      throw new InputError("cannot_write", `Did not write ${config}: ${reason}`, { cause });
    }
    process.stderr.write(`Wrote ${config}. Edit it, then run \`sidereal check\`.\n`);
  });
}
