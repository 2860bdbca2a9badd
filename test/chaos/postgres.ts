import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const DEBIAN = "/usr/lib/postgresql";

function program(name: string): string {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  return versions.map((version) => join(DEBIAN, version, "bin", name)).find(existsSync) ?? name;
}

/** PostgreSQL refuses to run as root. */
function owner(): { uid?: number; gid?: number } {
  if (process.getuid?.() !== 0) return {};
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "postgres"])));
  return { uid, gid };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** A cluster of this process's own, which it may stop and crash as it likes. */
export class ThrowawayPostgres {
  private server: ChildProcess | undefined;
  private readonly onExit = () => this.server?.kill("SIGQUIT");

  private constructor(
    private readonly directory: string,
    private readonly port: number,
  ) {
    process.on("exit", this.onExit);
  }

  static async create(parent = tmpdir()): Promise<ThrowawayPostgres> {
    const directory = mkdtempSync(join(parent, "sidereal-postgres-"));
    const cluster = new ThrowawayPostgres(directory, await freePort());
    try {
      const { uid, gid } = owner();
      if (uid !== undefined) chownSync(directory, uid, gid);
      const settings = ["--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync"];
      await promisify(execFile)(program("initdb"), [...settings, directory], { uid, gid, cwd: directory });
      await cluster.start();
      return cluster;
    } catch (cause) {
      await cluster.remove();
      throw new Error(`Cannot start PostgreSQL. Is its server installed? ${cause.message}`, { cause });
    }
  }

  get url(): string {
    return `postgres://postgres@127.0.0.1:${this.port}/postgres`;
  }

  /** Resolves once it takes connections. */
  async start(): Promise<void> {
    // Only processes die here, never the machine, so a write that the kernel has is safe.
    const settings = [`port=${this.port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"];
    const args = ["-D", this.directory, ...[...settings, "lc_messages=C"].flatMap((setting) => ["-c", setting])];
    const server = spawn(program("postgres"), args, { ...owner(), cwd: this.directory, stdio: "pipe" });
    this.server = server;
    let log = "";
    await new Promise<void>((ready, failed) => {
      server.stderr.on("data", (text) => {
        log = (log + text).slice(-4_000);
        if (log.includes("ready to accept connections")) ready();
      });
      server.on("error", failed).on("close", () => failed(new Error(log)));
    });
  }

  /** A crash skips the checkpoint, so the next start recovers from the log. */
  async stop(how: "shutdown" | "crash"): Promise<void> {
    const { server } = this;
    if (server?.kill(how === "crash" ? "SIGQUIT" : "SIGINT")) await once(server, "exit");
  }

  async remove(): Promise<void> {
    await this.stop("crash");
    process.off("exit", this.onExit);
    rmSync(this.directory, { recursive: true, force: true });
  }
}
