import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { format } from "node:util";
import { Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadConfig } from "../src/app/config/load-config.js";
import { runCli } from "./support/cli.js";
import { pages, ROOT, snippets } from "./support/snippets.js";
import { tempDir } from "./support/temp-dir.js";

test.each(snippets("ts"))("the program at $place runs, and prints what its comments say", async ({ code }) => {
  const directory = tempDir();
  const file = join(directory, "snippet.ts");
  const entryOf = (part) => JSON.stringify(join(ROOT, "src", part ?? "", "index.ts"));
  writeFileSync(
    file,
    code.replaceAll(/"sidereal(?:\/(sandbox))?"/g, (_all, part) => entryOf(part)),
  );
  const printed: string[] = [];
  const log = vi.spyOn(console, "log").mockImplementation((...values) => void printed.push(format(...values)));
  const cwd = process.cwd();
  onTestFinished(() => {
    log.mockRestore();
    process.chdir(cwd);
  });
  process.chdir(directory);
  await import(file);
  const promised = [...code.matchAll(/^console\.log\(.*\); \/\/ (.*)$/gm)].map(([, text]) => text);
  expect(printed).toEqual(expect.arrayContaining(promised));
});

const env = {
  API_TOKEN: "a-token-that-is-long-enough-to-pass",
  HOOK_SECRET: Buffer.alloc(32, 1).toString("base64"),
  OPERATOR: "GAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQDZ7H",
  PAYROLL: "CAAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQCAIBAEAQC526",
  FIRST_DUE_MS: "1767225600000",
  RPC_URL: "https://rpc.example.com",
  SLACK_URL: "https://hooks.example.com/services/a",
  SPARE_KEY: "key",
  DATABASE_URL: "postgres://sidereal@db.example.com/sidereal",
};

test.each(snippets("yaml"))("the config at $place loads", async ({ code }) => {
  const file = join(tempDir(), "sidereal.yaml");
  writeFileSync(file, code);
  await expect(loadConfig(file, { env })).resolves.toHaveProperty("networks");
});

async function defined(name) {
  const command = new Command(name);
  (await import(`../src/app/cli/commands/${name}.ts`)).define(command);
  return command;
}

// Most of these name a public network or a file of the reader's, so they are held against the flags and not run.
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

test("the page on the command lists every command", async () => {
  const names = [...(await runCli(["--help"])).stdout.matchAll(/^ {2}(?!help)([a-z]+) /gm)].map(([, name]) => name);
  const { text } = pages.find(({ page }) => page === "docs/command.md");
  expect(names.length).toBeGreaterThan(10);
  expect([...text.matchAll(/^\| `([a-z]+)/gm)].map(([, name]) => name).filter((name) => names.includes(name))).toEqual(
    names,
  );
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
