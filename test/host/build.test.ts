import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HostProcess } from "../../src/sandbox/wasm/host-process.js";
import { buildPayroll } from "../../src/sandbox/wasm/payroll-wasm.js";
import { startWasmHost } from "../../src/sandbox/wasm/wasm-host.js";
import { tempDir } from "../support/temp-dir.js";
import { wasm } from "./real-host.js";

/** A machine with an empty cache, whose only programs are these shell scripts. */
function machineWith(programs: Record<string, string>) {
  const directory = tempDir();
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(directory, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return { env: { PATH: directory, XDG_CACHE_HOME: directory }, onProgress: () => {} };
}

test("without Rust, the error says where to get it", async () => {
  const hint = expect.stringContaining("rustup.rs");
  await expect(startWasmHost(machineWith({}))).rejects.toMatchObject({ code: "rust_missing", hint });
});

test("without the Wasm target, the error gives the command that adds it", async () => {
  const error = { code: "wasm_target_missing", hint: "Run: rustup target add wasm32v1-none" };
  await expect(buildPayroll(machineWith({ rustc: 'echo "$PATH/absent"' }))).rejects.toMatchObject(error);
});

test("a failed build shows what cargo said", async () => {
  const machine = machineWith({ rustc: "", cargo: "echo 'linker cc not found' >&2; exit 101" });
  await expect(startWasmHost(machine)).rejects.toThrow("linker cc not found");
});

test("sources that were built once need no Rust again", async () => {
  expect(await buildPayroll({ env: { ...process.env, PATH: tempDir() } })).toEqual(wasm.payroll);
});

test("a host that dies fails every request with its last words", async () => {
  const host = new HostProcess(join(machineWith({ host: "read line; echo 'out of memory' >&2" }).env.PATH, "host"));
  await expect(host.ask({})).rejects.toThrow("The Wasm host has stopped. out of memory");
  await expect(host.ask({})).rejects.toMatchObject({ code: "wasm_host_stopped" });
  await host.close();
});
