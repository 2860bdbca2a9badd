import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const ROOT_TOKEN = "root-only-for-this-test";

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A real Vault in dev mode, on loopback. It reports to nobody, and sees none of the caller's environment. */
export async function startVault() {
  const home = mkdtempSync(join(tmpdir(), "sidereal-vault-"));
  const address = `127.0.0.1:${await freePort()}`;
  const config = join(home, "config.hcl");
  writeFileSync(config, 'telemetry { prometheus_retention_time = "0s"\n usage_gauge_period = "none" }\n');
  const flags = ["-dev", "-dev-no-store-token", `-dev-listen-address=${address}`, `-dev-root-token-id=${ROOT_TOKEN}`];
  const env = { PATH: process.env.PATH, HOME: home, CHECKPOINT_DISABLE: "1", OPTOUT_LICENSE_REPORTING: "true" };
  const child = spawn(process.env.SIDEREAL_TEST_VAULT ?? "vault", ["server", ...flags, `-config=${config}`], { env });
  let output = "";
  const unsealKey = await new Promise<string>((resolve, reject) => {
    const hear = (text: Buffer) => {
      output += text;
      const [, key] = /Unseal Key: (\S+)\n/.exec(output) ?? [];
      if (key) resolve(key);
    };
    child.stdout.on("data", hear);
    child.stderr.on("data", hear);
    child.on("error", reject).on("exit", () => reject(new Error(`Vault did not start:\n${output}`)));
  });

  const url = `http://${address}`;
  const api = async (path: string, body?: object) => {
    const sending = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(`${url}/v1/${path}`, { ...sending, headers: { "x-vault-token": ROOT_TOKEN } });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path}: ${text}`);
    return text && JSON.parse(text);
  };
  return {
    url,
    api,
    seal: () => api("sys/seal", {}),
    unseal: () => api("sys/unseal", { key: unsealKey }),
    async stop() {
      child.kill("SIGKILL");
      await once(child, "close");
      rmSync(home, { recursive: true });
    },
  };
}
