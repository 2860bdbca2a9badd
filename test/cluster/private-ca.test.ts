import { execFileSync } from "node:child_process";
import { chownSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { ThrowawayPostgres } from "../chaos/postgres.js";
import { runCli, startCli } from "../support/cli.js";
import { folderOf, plainLedger, range, storeObjects } from "../support/exports.js";
import { pingStage } from "../support/outage.js";
import { listening, proxyEnv, testProxy } from "../support/proxy.js";
import { recipe } from "../support/recipes.js";
import { tempDir } from "../support/temp-dir.js";

/** The path of a new CA's certificate, and a server's certificate that it signed. */
function privateCa() {
  const cwd = tempDir();
  const issue = (name: string, flags: string) => {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}`;
    execFileSync("openssl", `${request} -keyout ${name}.key -out ${name}.pem ${flags}`.split(" "), {
      cwd,
      stdio: "pipe",
    });
  };
  issue("ca", "-days 1");
  issue("server", "-CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost,DNS:node.test,DNS:hook.test");
  const [cert, key] = ["server.pem", "server.key"].map((name) => readFileSync(join(cwd, name)));
  return { ca: join(cwd, "ca.pem"), tls: { cert, key } };
}

test("sslrootcert makes the store and a distributed backfill trust a private CA", async () => {
  const { ca, tls } = privateCa();
  const cluster = await ThrowawayPostgres.create();
  onTestFinished(() => cluster.remove());
  const admin = new pg.Client(cluster.url);
  await admin.connect();
  const directory = (await admin.query("show data_directory").finally(() => admin.end())).rows[0].data_directory;
  const { uid, gid } = statSync(directory);
  const files = {
    "server.crt": tls.cert,
    "server.key": tls.key,
    "postgresql.auto.conf": "ssl = on",
    "pg_hba.conf": "hostssl all all 127.0.0.1/32 trust",
  };
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(directory, name), content, { mode: 0o600 });
    chownSync(join(directory, name), uid, gid);
  }
  await cluster.stop("shutdown");
  await cluster.start();

  const folder = folderOf(storeObjects(range(1000, 1009).map(plainLedger)));
  const store = `${cluster.url.replace("127.0.0.1", "localhost")}?sslmode=verify-full`;
  const backfill = (url: string) =>
    runCli(["backfill", folder, "--from", "1000", "--to", "1009", "--distributed", "--store", url]);
  expect(await backfill(store)).toMatchObject({ code: 1, stderr: expect.stringContaining("certificate") });
  expect(await backfill(`${store}&sslrootcert=${ca}`)).toMatchObject({ code: 0 });
});

test("NODE_EXTRA_CA_CERTS makes a daemon trust a private CA for its proxy, node and sink", async () => {
  const { ca, tls } = privateCa();
  const overTls = async (url: string, name: string) => {
    const server = createServer(tls, (socket) => {
      const onward = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => socket.destroy());
      socket
        .on("error", () => onward.destroy())
        .pipe(onward)
        .pipe(socket);
    });
    return `https://${name}:${await listening(server)}`;
  };
  const proxy = await testProxy(tls);
  const { config, env, ping, allAnswered } = await pingStage(join(tempDir(), "store.db"));
  const [[node], { hook }] = [config.networks.local.rpc, config.sinks];
  node.url = await overTls(node.url, "node.test");
  hook.url = await overTls(hook.url, "hook.test");
  const path = join(tempDir(), "sidereal.json");
  writeFileSync(path, JSON.stringify(config));
  const proxied = { ...env, ...proxyEnv({ HTTPS_PROXY: proxy.url }) };

  const { stderr } = await runCli(["watch", "--rpc", node.url], { env: proxied });
  expect(stderr).toContain("the proxy in HTTPS_PROXY (UNABLE_TO_VERIFY_LEAF_SIGNATURE)");

  const [[setting]] = recipe("docs/operate/operations.md", "Trust a private CA").linesOf("export");
  const daemon = startCli(["run", "--config", path], { env: { ...proxied, [setting.split("=")[0]]: ca } });
  await daemon.waitFor(/Sidereal is running/);
  await ping();
  await allAnswered();
  expect(new Set(proxy.requests)).toEqual(new Set([node, hook].map(({ url }) => `CONNECT ${new URL(url).host}`)));
});
