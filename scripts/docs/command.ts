import { Command, type Option } from "commander";
import { COMMANDS, EXIT_CODES } from "../../src/app/cli/main.js";
import { code, codeList, type Entry, type Section, sentence } from "./markdown.js";

/** A flag that this many commands share is described before them all. */
const COMMON_FROM = 5;

const titleOf = (command: Command): string => (command.parent ? `${titleOf(command.parent)} ` : "") + command.name();

function flagEntry({
  flags,
  description,
  argChoices,
  defaultValue,
  defaultValueDescription,
  mandatory,
}: Option): Entry {
  const facts = argChoices ? [codeList(argChoices)] : [];
  const shown = defaultValueDescription ?? (typeof defaultValue === "object" ? undefined : defaultValue);
  if (shown !== undefined) facts.push(`default ${shown}`);
  else if (mandatory) facts.push("required");
  return { name: flags, facts, description };
}

/** What the help says of exit codes, after the flags. */
function exitCodesOf(command: Command): string[] {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help.match(/^Exits with .*/gm) ?? [];
}

async function allCommands(): Promise<Command[]> {
  const commands: Command[] = [];
  for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
    const command = new Command(name).description(summary);
    (await load()).define(command);
    commands.push(...(command.commands.length > 0 ? command.commands : [command]));
  }
  return commands;
}

export async function commandSections(): Promise<Section[]> {
  const commands = await allCommands();
  const identity = (option: Option) => JSON.stringify(flagEntry(option));
  const takers = (option: Option) =>
    commands.filter(({ options }) => options.some((other) => identity(other) === identity(option)));
  const isCommon = (option: Option) => takers(option).length >= COMMON_FROM;
  const common = new Map(commands.flatMap(({ options }) => options.filter(isCommon)).map((it) => [identity(it), it]));

  const sectionOf = (command: Command): Section => {
    const flagsOf = (options: readonly Option[]) => codeList(options.map(({ long }) => long ?? ""));
    const describedUnder = (option: Option) => (isCommon(option) ? undefined : takers(option)[0]);
    const closing = [...new Set(command.options.map(describedUnder))]
      .filter((first) => first !== command)
      .map((first) => {
        const flags = flagsOf(command.options.filter((option) => describedUnder(option) === first));
        return first ? `As for ${code(titleOf(first))}: ${flags}.` : `Common flags: ${flags}.`;
      });
    const argumentEntries = command.registeredArguments.map((argument): Entry => {
      const name = argument.name().toUpperCase() + (argument.variadic ? "…" : "");
      return { name, facts: argument.required ? [] : ["optional"], description: argument.description };
    });
    return {
      heading: `### sidereal ${titleOf(command)}`,
      opening: [sentence(command.description()), ...exitCodesOf(command)],
      entries: [...argumentEntries, ...command.options.filter((it) => describedUnder(it) === command).map(flagEntry)],
      closing,
    };
  };

  const exitCodes = Object.entries(EXIT_CODES).map(([name, description]) => ({ name, description }));
  return [
    { heading: "### Exit codes", entries: exitCodes },
    { heading: "### Common flags", entries: [...common.values()].map(flagEntry) },
    ...commands.map(sectionOf),
  ];
}
