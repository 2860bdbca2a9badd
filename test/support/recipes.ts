// A recipe is a section of a guide. Its tests take the config and the commands from the page, so the page cannot drift.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pages } from "./snippets.js";
import { tempDir } from "./temp-dir.js";

type Variables = Record<string, string | undefined>;

/** The sections of a page, each under its own heading, without those of its subheadings. The first is the title's. */
export function sectionsOf(text: string) {
  const sections: { heading: string; blocks: { language: string; code: string }[] }[] = [];
  for (const [, language, code, heading] of text.matchAll(/^```(\w*)\r?\n(.*?)^```|^#+ ([^\r\n]*)/gms)) {
    if (heading === undefined) sections.at(-1).blocks.push({ language, code });
    else sections.push({ heading, blocks: [] });
  }
  return sections;
}

/** Splits a line as a shell would, up to a comment, a pipe or a redirection. */
function wordsOf(line: string, variables: Variables): string[] {
  const fill = (text: string) =>
    text.replaceAll(/\$\{?(\w+)\}?/g, (_all, name) => {
      if (variables[name] === undefined) throw new Error(`The test gives no value for $${name}, in: ${line}`);
      return variables[name];
    });
  const words = line.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g);
  const end = words.findIndex((word) => /^(#|\||>|2>|&)/.test(word));
  return (end < 0 ? words : words.slice(0, end)).map((word) =>
    word.replaceAll(/'([^']*)'|"([^"]*)"|([^'"]+)/g, (_all, single, double, bare) => single ?? fill(double ?? bare)),
  );
}

/**
 * @example
 * const { configFile, commands } = recipe("docs/fire/control.md", "Pause a worker");
 * for (const words of commands({ RPC_URL: sandbox.url })) await runHere([...words, "--config", configFile()]);
 */
export function recipe(page: string, heading: string) {
  const text = pages.find((one) => one.page === page)?.text ?? "";
  const section = sectionsOf(text).find((one) => one.heading === heading);
  if (!section) throw new Error(`${page} has no section "${heading}"`);
  const blocks = (language: string) =>
    section.blocks.filter((block) => block.language === language).map(({ code }) => code);

  /** The words after the program's name, for each line that runs it. */
  const linesOf = (program: string, variables: Variables = {}) =>
    blocks("sh")
      .flatMap((code) => code.replaceAll(/\\\r?\n/g, " ").split(/\r?\n/))
      .map((line) => line.replace(/^npx /, ""))
      .filter((line) => line.startsWith(`${program} `))
      .map((line) => wordsOf(line, variables).slice(1));

  return {
    blocks,
    linesOf,
    commands: (variables?: Variables) => linesOf("sidereal", variables),
    /** Saves a `yaml` block as sidereal.yaml in a new folder, with `more` after it, and gives its path. */
    configFile: (more = "", index = 0) => {
      const file = join(tempDir(), "sidereal.yaml");
      writeFileSync(file, blocks("yaml")[index] + more);
      return file;
    },
  };
}
