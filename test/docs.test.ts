import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../src/app/config/load-config.js";
import { runCli } from "./support/cli.js";
import { testSandbox } from "./support/sandbox.js";
import { expectShownOutput } from "./support/snippet-output.js";
import { pages, ROOT, snippets } from "./support/snippets.js";
import { tempDir } from "./support/temp-dir.js";

test.each(snippets("ts"))("the program at $place prints the output that it shows", ({ code }) =>
  expectShownOutput(code),
);

describe("the check of a program's output", () => {
  const program = (code, ...shown) => [code, ...(shown.length > 0 ? ["Output:", ...shown] : [])].join("\n// ") + "\n";
  const hash = 'console.log(7, "ab".repeat(32));';

  test("passes the right output, with or without placeholders", async () => {
    await expectShownOutput(program("console.log([1n]); console.log(2);", "[ 1n ]", "2"));
    await expectShownOutput(program(hash, "<ledger> <hash>"));
  });

  test.each([
    ["no output shown", program("console.log(1);")],
    ["no output shown for a warning", program("console.warn(1);")],
    ["no output shown for stdout", program('process.stdout.write("1");')],
    ["a wrong value", program("console.log(500n);", "500")],
    ["a line too few", program("console.log(1); console.log(2);", "1")],
    ["a line too many", program("console.log(1);", "1", "2")],
    ["lines out of order", program("console.log(1); console.log(2);", "2", "1")],
    ["output that is never printed", program("", "1")],
    ["a dot for another character", program("console.log(105);", "1.5")],
    ["a wrong value beside a placeholder", program(hash, "8 <hash>")],
    ["a placeholder of the wrong kind", program(hash, "7 <ledger>")],
    ["an unknown placeholder", program(hash, "7 <anything>")],
  ])("fails %s", async (_mistake, code) => {
    await expect(expectShownOutput(code)).rejects.toThrow("prints something else than it shows");
  });

  test("fails a program that never reaches the line that prints", async () => {
    await expect(expectShownOutput(program("export const show = () => console.log(1);"))).rejects.toThrow(
      "never reaches",
    );
  });
});

test("no fenced block escapes these tests by its indent or by another name for its language", () => {
  const fences = pages.flatMap(({ text }) => text.match(/^ *```.*/gm) ?? []);
  expect(fences.filter((fence) => !/^```(ts|js|sh|yaml|json|text)?$/.test(fence))).toEqual([]);
});

const env = {
  API_TOKEN: "a-token-that-is-long-enough-to-pass",
  CONTRACT: "CAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQC526",
  CUSTOMER: "GAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQDZ7H",
  HOOK_SECRET: Buffer.alloc(32, 1).toString("base64"),
  OPERATOR: "GAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQDZ7H",
  PAGERDUTY_KEY: "0".repeat(32),
  PAYROLL: "CAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQC526",
  FIRST_DUE_MS: "1767225600000",
  RPC_URL: "https://rpc.example.com",
  SLACK_URL: "https://hooks.example.com/services/a",
  SPARE_KEY: "key",
  ACCOUNT: "GAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQDZ7H",
  TOKEN: "CAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQC526",
  ORACLE: "CAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQC526",
  POOL: "CAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQC526",
  HOOK_URL: "https://example.com/hook",
  DISCORD_URL: "https://discord.example.com/api/webhooks/1/a",
  TELEGRAM_TOKEN: "123456:ABC-def",
  SPARE_URL: "https://spare.example.com",
  LEDGERS: "./ledgers",
  DATABASE_URL: "postgres://sidereal@db.example.com/sidereal",
};

test.each(snippets("yaml"))("the config at $place loads", async ({ code }) => {
  const file = join(tempDir(), "sidereal.yaml");
  writeFileSync(file, code);
  await expect(loadConfig(file, { env })).resolves.toHaveProperty("networks");
});

async function defined(name) {
  const command = new Command(name);
  const modules = import.meta.glob(["../src/app/cli/commands/**/*.ts", "!**/*.test.ts"]);
  const [, load] = Object.entries(modules).find(([path]) => path.endsWith(`/${name}.ts`));
  (await load()).define(command);
  return command;
}

// Most of these name a public network or a file of the reader's, so only their flags can be checked.
const commandLines = snippets("sh").flatMap(({ place, code }) =>
  [...code.replaceAll("\\\n", " ").matchAll(/^(?:npx )?sidereal ([a-z]+)([^#|>\n]*)/gm)].map(([, name, rest]) => ({
    place,
    name,
    words: rest.replaceAll(/'[^']*'|"[^"]*"/g, "text").match(/\S+/g) ?? [],
  })),
);

test.each(commandLines)("sidereal $name at $place has the flags that it is shown with", async ({ name, words }) => {
  const parent = await defined(name);
  const command = parent.commands.length > 0 ? parent.commands.find((each) => each.name() === words[0]) : parent;
  const known = ["--help", ...command.options.flatMap(({ long, short }) => [long, short])];
  expect(words.filter((word) => word.startsWith("-") && !known.includes(word))).toEqual([]);
});

const shellLines = snippets("sh").flatMap(({ place, code }) => code.split(/\r?\n/).map((line) => ({ place, line })));
const wordsOf = (line) => line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));

test.each(shellLines.filter(({ line }) => /^sidereal \w+ \.\/ledgers [^…]*$/.test(line) && !line.includes(".wasm")))(
  "$line, at $place, finds a payment of 1,000 XLM in an export",
  async ({ line }) => {
    const cwd = tempDir();
    const sandbox = await testSandbox({ exportDir: join(cwd, "ledgers") });
    const payee = /G[A-Z2-7]{55}/.exec(line)?.[0] ?? env.OPERATOR;
    sandbox.fund(payee);
    await sandbox.confirm(await sandbox.pay(sandbox.createAccount(), payee, 10_000_000_000n));
    const { code, stdout } = await runCli(wordsOf(line).slice(1), { cwd });
    expect([code, stdout.trim().split("\n")]).toEqual([0, [expect.stringMatching(`${payee}.*"10000000000"`)]]);
  },
);

test("every npm script that the manual runs exists", () => {
  const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const names = pages.flatMap(({ text }) => text.match(/(?<=npm run )[\w:]+/g) ?? []);
  expect(names).toContain("bench");
  expect(names.filter((name) => !(name in scripts))).toEqual([]);
});

test.each(["index", "sandbox/index"])("the manual names every value that src/%s.ts exports", async (entry) => {
  const words = new Set(pages.flatMap(({ text }) => text.match(/\w+/g)));
  const names = Object.keys(await import(join(ROOT, "src", `${entry}.ts`)));
  expect(names.length).toBeGreaterThan(5);
  expect(names.filter((name) => !words.has(name))).toEqual([]);
});

test("every link within the manual leads to a file and a heading", () => {
  const anchorsOf = (path) =>
    [...(pages.find(({ page }) => page === path)?.text ?? "").matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replaceAll(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = pages.flatMap(({ page, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path).replaceAll("\\", "/") : page,
      anchor,
    })),
  );
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  expect(links.filter(isBroken)).toEqual([]);
  const listed = links.filter(({ page }) => page === "README.md").map(({ target }) => target);
  expect(pages.slice(1).filter(({ page }) => !listed.includes(page))).toEqual([]);
});
