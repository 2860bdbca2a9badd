import type { ConfigInput } from "./config-schema.js";

/**
 * Types a config that is written as code. It is checked when it is loaded.
 *
 * @example
 * // sidereal.config.ts
 * export default defineConfig({ networks: { testnet: { rpc: [{ name: "node", url }] } }, workers: [payroll] });
 */
export function defineConfig(config: ConfigInput): ConfigInput {
  return config;
}
