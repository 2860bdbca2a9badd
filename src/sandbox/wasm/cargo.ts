import { spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { copyFile, mkdir, readdir, readFile, rename } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { SiderealError } from "../../base/errors.js";

const WASM_TARGET = "wasm32v1-none";
const PACKAGE_ROOT = fileURLToPath(new URL("../../../", import.meta.url));

export interface BuildOptions {
  /** Receives cargo's progress, which goes to stderr by default. A first build takes minutes. */
  onProgress?: (text: string) => void;
  /** Where `PATH`, `XDG_CACHE_HOME` and `CARGO_TARGET_DIR` are read. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

interface Crate {
  /** Relative to this package. */
  directory: string;
  name: string;
  kind: "program" | "contract";
  features?: string[];
}

/** Gives the path of a crate's program or Wasm, and runs cargo only if these sources have not been built before. */
export async function buildCrate(crate: Crate, options: BuildOptions = {}): Promise<string> {
  const { env = process.env, onProgress = (text) => void process.stderr.write(text) } = options;
  const cwd = join(PACKAGE_ROOT, crate.directory);
  const cache = join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sidereal");
  const isContract = crate.kind === "contract";
  const file = crate.name + (isContract ? ".wasm" : process.platform === "win32" ? ".exe" : "");
  const features = crate.features?.join() ?? "";
  const digest = await digestOf(cwd, features);
  const built = join(cache, "built", `${digest}-${file}`);
  if (existsSync(built)) return built;

  const libraries = await run("rustc", ["--print", "target-libdir", "--target", WASM_TARGET], { cwd, env });
  if (isContract && !existsSync(libraries.trim())) {
    throw new SiderealError("wasm_target_missing", `Rust's ${WASM_TARGET} target is not installed`, {
      hint: `Run: rustup target add ${WASM_TARGET}`,
    });
  }
  onProgress(`Building ${crate.name} with cargo. This happens once and can take a few minutes.\n`);
  const targetDir = env.CARGO_TARGET_DIR || join(cache, "target");
  const profile = isContract ? ["--release", "--target", WASM_TARGET] : [];
  // Cargo judges freshness by file times, which mislead it when two copies of this package share a target folder.
  const args = ["rustc", "--locked", "--target-dir", targetDir, "--features", features, ...profile];
  await run("cargo", [...args, "--", "--cfg", `sources_${digest}`], { cwd, env }, onProgress);

  await mkdir(join(cache, "built"), { recursive: true });
  const partial = `${built}.${randomUUID()}`;
  await copyFile(resolve(cwd, targetDir, isContract ? `${WASM_TARGET}/release` : "debug", file), partial);
  await rename(partial, built);
  return built;
}

async function digestOf(directory: string, features: string): Promise<string> {
  const sources = (await readdir(join(directory, "src"))).filter((name) => name.endsWith(".rs")).sort();
  const hash = createHash("sha256").update(`${process.platform} ${process.arch} ${features}`);
  for (const name of ["Cargo.toml", "Cargo.lock", ...sources.map((source) => `src/${source}`)]) {
    hash.update(name).update(await readFile(join(directory, name)));
  }
  return hash.digest("hex").slice(0, 16);
}

async function run(
  command: string,
  args: string[],
  options: { cwd: string; env: NodeJS.ProcessEnv },
  onProgress?: (text: string) => void,
): Promise<string> {
  const child = spawn(command, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  let log = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    output += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    log = (log + text).slice(-2000);
    onProgress?.(text);
  });
  const [status] = await once(child, "close").catch((cause: unknown) => {
    throw new SiderealError("rust_missing", `The Wasm host is built with Rust, and ${command} could not be run`, {
      hint: `Install Rust 1.91 or later from https://rustup.rs, then run: rustup target add ${WASM_TARGET}. The scripted host needs no Rust.`,
      cause,
    });
  });
  if (status !== 0) {
    throw new SiderealError("rust_build_failed", `${command} failed in ${options.cwd}:\n${log.trim()}`, {
      hint: "The build needs Rust 1.91 or later, a C linker, and access to crates.io.",
    });
  }
  return output;
}
