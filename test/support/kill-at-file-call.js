// Preloaded into the command. Once it has printed something, it dies by SIGKILL as its KILL_AT-th file call starts.
import { createHook } from "node:async_hooks";

let left = Number(process.env.KILL_AT);

createHook({
  init(_id, type) {
    if (type === "FSREQPROMISE" && process.stdout.bytesWritten > 0 && --left === 0)
      process.kill(process.pid, "SIGKILL");
  },
}).enable();
