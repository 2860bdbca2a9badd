import { Networks } from "@stellar/stellar-sdk";
import { onTestFinished, vi } from "vitest";
import { loadConfig } from "../../../src/app/config/load-config.js";
import { anchoredScene, records } from "../../support/anchors.js";
import { runHere } from "../../support/cli.js";
import { eventually } from "../../support/daemon.js";

/** A sandbox at noon that stands in for a recipe's network. The recipes' variables, and the operator's key, are in the environment. */
export async function recipeScene(networkPassphrase: string = Networks.TESTNET) {
  const scene = await anchoredScene({ networkPassphrase });
  const setVariables = (variables: Record<string, string | undefined>) => {
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  };
  onTestFinished(() => void vi.unstubAllEnvs());
  setVariables({ RPC_URL: scene.sb.url, OPERATOR: scene.operator, SIDEREAL_OPERATOR_SECRET: scene.key.secret() });

  /** Starts a daemon with a config file's workers, and the settings of its one network. */
  const startFile = async (file: string, options = {}) => {
    const config = await loadConfig(file);
    const workers = config.workers.map((worker) => ({ ...worker, network: "local" }));
    const daemon = await scene.start({ workers }, { settings: Object.values(config.networks)[0], ...options });
    await scene.advance(2);
    return { ...daemon, workers };
  };
  return { ...scene, setVariables, startFile };
}

/** The records that a command prints. It throws unless the command succeeds. */
export async function printed(running: ReturnType<typeof runHere>) {
  const { code, stdout, stderr } = await running;
  if (code !== 0) throw new Error(`The command exited with ${code}:\n${stdout}${stderr}`);
  return records(stdout);
}

/** Funds the account that `check` prints for a config's signer, sees a worker's call land with no other key about, and gives that account. */
export async function fireWithSigner(scene: Awaited<ReturnType<typeof recipeScene>>, file: string) {
  scene.setVariables({ SIDEREAL_OPERATOR_SECRET: undefined });
  const [operator] = /G[A-Z2-7]{55}/.exec((await runHere(["check", "--config", file])).stdout);
  scene.sb.fund(operator);
  const { testnet } = (await loadConfig(file)).networks;
  const settings = { ...testnet, anchor: false };
  await scene.start({ workers: [scene.job({ operator })] }, { signer: null, settings });
  await scene.advanceTo(0);
  await eventually(() => scene.advance().then(scene.calls)).toBe(1);
  return operator;
}
