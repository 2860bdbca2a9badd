import { once } from "node:events";
import { breathe } from "../../base/breathe.js";
import type { Config, ConfigInput } from "../config/config-schema.js";
import { loadConfig } from "../config/load-config.js";
import { resolveConfig } from "../config/resolve-config.js";
import { joinComponents } from "./components.js";
import { Daemon, type DaemonOptions } from "./daemon.js";
import { describeFault } from "./resources/faults.js";

export type RunOptions = Omit<DaemonOptions, "clock" | "file">;

export interface Engine {
  /** Where the API and the dashboard are served, unless `server` is false. */
  readonly url: string | undefined;
  /** What keeps it from doing its work just now. Empty when it is ready. */
  readonly problems: () => string[];
  /** What is wrong with resources that were made through the API. The rest runs all the same. */
  readonly faults: () => string[];
  /** Takes on another config, by default the same file again. If that throws, the old one stays. */
  reload(config?: ConfigInput | string): Promise<void>;
  stop(): Promise<void>;
  /**
   * Resolves once it has stopped, and rejects if it could not stop cleanly. Only `stop` ends it: a part that fails
   * is restarted, and shows in `problems`.
   */
  readonly done: Promise<void>;
}

function read(config: ConfigInput | string, { env, components }: RunOptions): Promise<Config> {
  const extraSinkTypes = Object.keys(components?.sinks ?? {});
  if (typeof config === "string") return loadConfig(config, { env, extraSinkTypes });
  return resolveConfig(config, { directory: process.cwd(), extraSinkTypes });
}

async function shutDown(server: { close(): Promise<unknown> } | undefined, daemon: Daemon): Promise<void> {
  try {
    await server?.close();
  } finally {
    await daemon.stop();
  }
}

/** As `run`, and also gives the daemon behind the engine. */
export async function launch(
  source: ConfigInput | string,
  options: RunOptions = {},
  { demoReceiver }: { demoReceiver?: string } = {},
): Promise<Engine & { daemon: Daemon }> {
  const config = await read(source, options);
  const serving = config.server && (await import("../server/server.js"));
  if (serving && config.server) serving.assertServable(config.server);
  const components = joinComponents(config.components, options.components);
  const file = typeof source === "string" ? source : undefined;
  const daemon = await Daemon.open(config, { ...options, components, file });
  try {
    // Building the routes takes long enough that the first reads of the store should wait for another turn.
    await breathe();
    const server =
      serving && config.server ? await serving.startServer(daemon, { ...config.server, demoReceiver }) : undefined;
    daemon.start();
    const stopping = new AbortController();
    const done = once(stopping.signal, "abort").then(() => shutDown(server, daemon));
    return {
      daemon,
      url: server?.url,
      problems: () => daemon.problems(),
      faults: () => daemon.faults().map(describeFault),
      async reload(next) {
        try {
          await daemon.reload(await read(next ?? source, options));
        } catch (error) {
          // A config that a program only offered is not what the next start will read.
          if (next === undefined) daemon.noteRefusedReload(error);
          throw error;
        }
      },
      done,
      stop() {
        stopping.abort();
        return done;
      },
    };
  } catch (error) {
    await daemon.stop();
    throw error;
  }
}

/**
 * Starts the daemon from a config or the path of one. It resolves once the config has been checked and is running.
 *
 * @example
 * const engine = await run("sidereal.yaml");
 * await engine.stop();
 */
export async function run(config: ConfigInput | string, options: RunOptions = {}): Promise<Engine> {
  const { daemon: _daemon, ...engine } = await launch(config, options);
  return engine;
}
