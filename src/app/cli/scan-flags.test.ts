import { Command } from "commander";
import { expect, test } from "vitest";
import { optionsOf } from "./scan-flags.js";

function parsed(flag, line, isList = false) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  const options = optionsOf({ flag, help: "", isList });
  for (const option of options) command.addOption(option);
  return command.parse(line.match(/\S+/g) ?? [], { from: "user" }).opts()[options[0].attributeName()];
}

test.each(["--[no-]nested", "--no-nested"])("the flag %s is true, false or left out", (flag) => {
  expect(["--nested", "--no-nested", ""].map((line) => parsed(flag, line))).toEqual([true, false, undefined]);
});

test("a plain flag is true or left out", () => {
  expect(["--payments", ""].map((line) => parsed("--payments", line))).toEqual([true, undefined]);
});

test("a flag with choices takes one of them, once", () => {
  const flag = "--direction <in|out|both>";
  expect(["--direction OUT", ""].map((line) => parsed(flag, line))).toEqual(["out", undefined]);
  expect(() => parsed(flag, "--direction up")).toThrow("Choose one of in, out, both.");
  expect(() => parsed(flag, "--direction in --direction out")).toThrow("It takes one value.");
});

test("a list's flag gathers its items, and another keeps its text whole", () => {
  expect(parsed("--asset <name>", "--asset a,b --asset c", true)).toEqual(["a", "b", "c"]);
  expect(parsed("--label <text>", "--label A,b")).toBe("A,b");
});
