// The thread in which a large manifest is parsed.
import { parentPort, workerData } from "node:worker_threads";
import { InputError } from "../../base/errors.js";
import { parseManifest, type ThreadAnswer } from "./read-manifest.js";

function answer({ name, text }: { name: string; text: string }): ThreadAnswer {
  try {
    return { manifest: parseManifest(name, text) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { refusal: { code: error.code, message: error.message, hint: error.hint } };
  }
}

parentPort?.postMessage(answer(workerData));
