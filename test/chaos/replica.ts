import { type ChildProcess, spawn } from "node:child_process";
import { appendFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface Launch {
  /** Node's arguments, up to and including the `sidereal` script. */
  command: string[];
  directory: string;
  env: Record<string, string>;
}

/** One `sidereal run`, with a supervisor that starts it again as a service unit would. */
export class Replica {
  /** `down` is on purpose: the supervisor leaves it so. */
  state: "down" | "starting" | "running" | "frozen" = "down";
  url: string | undefined;
  /** What it did that a daemon must not, such as ending by itself. */
  readonly misdeeds: string[] = [];
  readonly configPath: string;
  private child: ChildProcess | undefined;
  private ended: Promise<number | null> = Promise.resolve(0);

  constructor(
    readonly name: string,
    private readonly launch: Launch,
  ) {
    this.configPath = join(launch.directory, `${name}.json`);
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Counts from the next start or reload. It may be reading the file, so the new one takes its place whole. */
  configure(config: object): void {
    writeFileSync(`${this.configPath}.new`, JSON.stringify(config, null, 2));
    renameSync(`${this.configPath}.new`, this.configPath);
  }

  /** SIGHUP would end one that is starting and has no handler yet, so that one is left alone. */
  reload(): void {
    if (this.state === "running" || this.state === "frozen") this.child.kill("SIGHUP");
  }

  start(): void {
    if (this.state !== "down") return;
    const { command, directory, env } = this.launch;
    const child = spawn(process.execPath, [...command, "run", "--config", this.configPath], {
      env: { ...process.env, ...env },
      stdio: ["ignore", "ignore", "pipe"],
    });
    const abandon = () => child.kill("SIGKILL");
    process.on("exit", abandon);
    this.child = child;
    this.state = "starting";
    let said = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      appendFileSync(join(directory, `${this.name}.log`), text);
      said = (said + text).slice(-3_000);
      const running = this.child === child && this.state === "starting" && /^.*Sidereal is running.*\n/m.exec(said);
      if (!running) return;
      this.state = "running";
      this.url = JSON.parse(running[0]).url;
    });
    this.ended = new Promise((done) =>
      child.on("close", (code, signal) => {
        process.off("exit", abandon);
        done(code);
        if (this.child !== child) return;
        const storeAway = this.state === "starting" && code === 1 && /^error: Cannot \w+ the .*store/m.test(said);
        if (!storeAway) this.misdeeds.push(`${this.name} ended by itself (${code ?? signal}): ${said.slice(-800)}`);
        this.state = "down";
        if (this.misdeeds.length < 5) this.start();
      }),
    );
  }

  async kill(): Promise<void> {
    await this.end("SIGKILL");
  }

  /** Asks it to stop, as a deployment would. */
  async terminate(): Promise<void> {
    if (this.state !== "running") return this.kill();
    const { child } = this;
    const impatience = setTimeout(() => child.kill("SIGKILL"), 10_000);
    const code = await this.end("SIGTERM");
    clearTimeout(impatience);
    if (code !== 0) this.misdeeds.push(`${this.name} did not stop cleanly within 10 s of SIGTERM`);
  }

  /** Gives the function that lets it go on. */
  freeze(): () => void {
    const { child } = this;
    child.kill("SIGSTOP");
    this.state = "frozen";
    return () => {
      if (this.child !== child) return;
      child.kill("SIGCONT");
      this.state = "running";
    };
  }

  private end(signal: NodeJS.Signals): Promise<number | null> {
    this.child?.kill(signal);
    this.child = undefined;
    this.state = "down";
    return this.ended;
  }
}
