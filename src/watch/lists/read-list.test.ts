import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { tempDir } from "../../../test/support/temp-dir.js";
import { formatAddress } from "../../chain/xdr/address.js";
import { unpack } from "../../decode/matching/address-set.js";
import { readList, readListFile } from "./read-list.js";

const G = "GA7QYNF7SOWQ3GLR2BGMZEHXAVIRZA4KVWLTJJFC7MGXUA74P7UJVSGZ";
const M = "MA7QYNF7SOWQ3GLR2BGMZEHXAVIRZA4KVWLTJJFC7MGXUA74P7UJUAAAAAAAAAAAACJUQ";
const C = "CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA";
const MISTYPED = `${G.slice(0, 20)}A${G.slice(21)}`;

async function read(content) {
  const path = join(tempDir(), "list.txt");
  writeFileSync(path, content);
  return Array.from(unpack((await readListFile(path)).packed), (address) => formatAddress(address));
}

test.each([
  ["clean", `${G}\n${M}\n${C}\n`],
  ["no last line end", `${G}\n${M}\n${C}`],
  ["Windows, with a byte order mark", `\ufeff${G}\r\n${M}\r\n${C}\r\n`],
  ["old Mac", `${G}\r${M}\r${C}\r`],
  [
    "blank lines, spaces, comments and a repeat",
    `# customers\n\n  ${G} \n\t${M}\n\n${G}\n${C} # vault\n# ${MISTYPED}\n`,
  ],
  ["lower case", `${G.toLowerCase()}\n${M.toLowerCase()}\n${C}\n`],
  ["a separator line, and a quoted cell that starts with #", `sep=,\n#,address\n"#1",${G}\n2,${M}\n3,${C}\n`],
  ["a heading", `Deposit address\n${G}\n${M}\n${C}\n`],
  ["a spreadsheet", `id,name,address\n1,"Doe, J","${G}"\n2,x,${M}\n,,\n3,${"ab".repeat(32)},${C}\n`],
  ["semicolons, in Latin-1", Buffer.from(`Adresse;Stra\xdfe\n${G};M\xfcller\n${M};\n${C};\n`, "latin1")],
])("a file gives the same addresses: %s", async (_name, content) => {
  expect(await read(content)).toEqual([G, M, C]);
});

test.each([
  ["a mistyped first line, which is no heading", `${MISTYPED}\n${G}\n`, /line 1: .*checksum/],
  ["a first line that is cut short", `${G.slice(0, 30)}\n${G}\n`, /line 1: .*has 56 characters/],
  ["a row without an address", `address,name\n${G},a\n,Jane Roe\n`, /line 3: it has no address$/],
  ["two addresses on a line", `${G},${C}\n`, /line 1: it has several addresses/],
  ["two, of which one is mistyped", `${C} ${MISTYPED}\n`, /line 1: it has several addresses/],
  ["a row that looks like a comment", `ref,address\n1,${C}\n#N/A,${G}\n`, /line 3: it starts with #/],
  ["a mistyped address beside another column's", `${G.replace("O", "0")},${C}\n`, /line 1: it has several/],
  ["a shortened first address", `GA7Q…VSGZ\n${C}\n`, /line 1: its address is shortened/],
  ["a first address in groups", `${G.replace(/.{8}/g, "$& ")}\n${C}\n`, /line 1: its address is shortened or broken/],
  ["UTF-16", Buffer.from(`\ufeff${G}\r\n`, "utf16le"), /line 1: .*Save it as UTF-8/],
  ["nothing but a heading", "address\n", /has no addresses/],
  ["an endless line", "x ".repeat(200_000), /line 1: it is too long/],
])("a file is refused for %s", async (_name, content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("a secret key is refused and not shown, also beside its address", async () => {
  const key = Keypair.random();
  const { message } = await read(`${key.publicKey()},${key.secret()}\n`).catch((error) => error);
  expect(message).toMatch(/line 1: .*looks like a secret key/);
  expect(message).not.toContain(key.secret().slice(2, 20));
});

test("lines are counted right wherever the chunks end", async () => {
  const text = `${G}\r\n\r\n${M}\r\n${MISTYPED}\r\n`;
  await expect(readList(Readable.from(text.split("")), "It")).rejects.toThrow("It, line 4:");
});
