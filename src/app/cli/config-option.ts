import { Option } from "commander";

export function configOption(): Option {
  return new Option("-c, --config <file>", "the config, YAML or JSON").default("sidereal.yaml");
}
