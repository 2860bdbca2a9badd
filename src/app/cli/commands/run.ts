import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { messageOf } from "../../../base/errors.js";
import { run } from "../../engine/run.js";
import { configOption } from "../config-option.js";
import { daemonLogger, logLevelOption } from "../daemon-logger.js";
import { stopSignal } from "../stop-signal.js";

/**
 * On a machine with much memory, V8 lets the heap grow to four times what is live before it collects. Reading old
 * ledgers after an outage turns gigabytes of answers into garbage, and would keep it at that size.
 */
const HEAP_GROWTH = "--heap-growing-percent=100";
const LAST_WRITES_MS = 500;

/** Other commands end when their reader does. Workers must go on firing, and a stdout sink reports its own failure. */
function outliveReaders(): void {
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error").on("error", () => {});
}

export function define(command: Command): void {
  command
    .addOption(configOption())
    .addOption(logLevelOption("info"))
    .action(async ({ config, logLevel }: { config: string; logLevel: string }) => {
      setFlagsFromString(HEAP_GROWTH);
      outliveReaders();
      const stopped = once(stopSignal(), "abort");
      const logger = daemonLogger(logLevel);
      const starting = run(config, { logger });
      const reload = () =>
        void starting
          .then((engine) => engine.reload())
          .then(
            () => logger.info({ config }, "Reloaded the config"),
            (error) =>
              logger.error({ config, error: messageOf(error) }, "The new config was refused; the old one stays"),
          );
      process.on("SIGHUP", reload);
      // A start can wait for an endpoint that hangs. Ending it is as safe as a kill.
      const engine = await Promise.race([
        starting,
        stopped.then(() => delay(LAST_WRITES_MS, undefined, { ref: false })),
      ]);
      if (!engine) process.exit();
      logger.info({ url: engine.url }, "Sidereal is running");
      await stopped;
      await engine.stop();
      logger.info({}, "Stopped");
      // A write to a stdout that nobody reads cannot be taken back, and would keep the process alive.
      setTimeout(() => process.exit(), LAST_WRITES_MS).unref();
    });
}
