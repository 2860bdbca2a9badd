import { Console } from "node:console";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { expect, vi } from "vitest";
import { ROOT } from "./snippets.js";
import { tempDir } from "./temp-dir.js";

/** What may stand in shown output for a value that differs from run to run. docs/reference/library.md tells the reader. */
const PLACEHOLDERS = { "<hash>": "[0-9a-f]{64}", "<ledger>": "[1-9]\\d*" };

/** The text of the `// Output:` comment that ends a program. */
function shownOutput(code: string): string {
  const [, comment = ""] = /^\/\/ Output:\n((?:\/\/.*\n)+)$(?!.|\n)/m.exec(code.replaceAll("\r\n", "\n")) ?? [];
  return comment.replaceAll(/^\/\/ ?/gm, "");
}

function patternOf(shown: string): RegExp {
  const escaped = shown.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll(/<\w+>/g, (name) => PLACEHOLDERS[name] ?? name)}$`);
}

/** Runs a program on the sources, in an empty folder, and gives all that it wrote to the console and to stdout. */
async function printedBy(code: string): Promise<string> {
  const directory = tempDir();
  const file = join(directory, "snippet.ts");
  const entryOf = (_all, part = "") => JSON.stringify(join(ROOT, "src", part, "index.ts"));
  writeFileSync(file, code.replaceAll(/"sidereal(?:\/(sandbox))?"/g, entryOf));

  let printed = "";
  const stdout = new Writable({
    write(chunk, _encoding, done) {
      printed += String(chunk);
      done();
    },
  });
  const [cwd, realConsole] = [process.cwd(), console];
  const write = vi.spyOn(process.stdout, "write").mockImplementation((chunk) => stdout.write(chunk));
  globalThis.console = new Console({ stdout, colorMode: false });
  process.chdir(directory);
  try {
    await import(file);
  } finally {
    process.chdir(cwd);
    globalThis.console = realConsole;
    write.mockRestore();
  }
  return printed;
}

/** Fails unless a program of the manual prints what it shows: every line, in order, and nothing else. */
export async function expectShownOutput(code: string): Promise<void> {
  const shown = shownOutput(code);
  const printed = await printedBy(code);
  if (!patternOf(shown).test(printed)) expect(printed, "it prints something else than it shows").toBe(shown);
  if (shown === "") expect(code, "it has a line that prints, and never reaches it").not.toMatch(/console\.|stdout\./);
}
