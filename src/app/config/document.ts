import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { InputError, messageOf } from "../../base/errors.js";
import { refuseSecrets } from "../../submit/signers/secret-scan.js";

export type Path = readonly PropertyKey[];

export interface Mistake {
  readonly path: Path;
  readonly message: string;
  /** The type that was expected, when the mistake is one of type. */
  readonly expected?: string;
}

const SHOWN_MISTAKES = 20;

function invalid(message: string, hint?: string): InputError {
  return new InputError("invalid_config", message, { hint });
}

/** Lists mistakes, one a line. None of them quotes a value, since a value may be a secret. */
export function configError(mistakes: readonly Mistake[], locate?: (path: Path) => string): InputError {
  const lines = mistakes.slice(0, SHOWN_MISTAKES).map(({ path, message }) => {
    const name = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
    return [locate?.(path), name.replace(/^\./, ""), message].filter(Boolean).join(": ");
  });
  if (mistakes.length > SHOWN_MISTAKES) lines.push(`and ${mistakes.length - SHOWN_MISTAKES} more`);
  return invalid(lines.join("\n"));
}

/** Variables that hold the operator's key. A config can be published, and so cannot name them. */
const KEY_VARIABLES = new Set(["SIDEREAL_OPERATOR_SECRET", "ORBITAL_OPERATOR_SECRET"]);

/** `${{` is a dollar sign in a template. */
const VARIABLE = /\$(\$?)\{(?!\{)([^}]*)\}/g;

/** Nothing after the last closing brace can match, and searching there would take quadratic time. */
function replaceVariables(text: string, replace: (whole: string, escaped: string, inside: string) => string): string {
  const end = text.lastIndexOf("}") + 1;
  return text.slice(0, end).replace(VARIABLE, replace) + text.slice(end);
}

/** Text that a config or a manifest reads back as it is. */
export function escapeVariables(text: string): string {
  return replaceVariables(text, (whole) => `$${whole}`);
}

/** By what the line at fault holds. */
const SYNTAX_HINTS: [RegExp, string][] = [
  [/\$\{/, 'Inside { } or [ ], a variable needs quotes: "${NAME}".'],
  [/\b(where|when|expr):/, "Put the whole expression in single quotes, as in: where: '!has(args.x)'."],
  [/\btemplate:/, 'Put the whole template in quotes, as in: template: "{{summary}}".'],
  [/\bexpression:/, 'Put the schedule in quotes, as in: expression: "*/5 * * * *".'],
  [/^---/, "A config is one document: remove this line."],
];

/** A YAML or JSON file that remembers where each value came from. */
export class ConfigDocument {
  private readonly lines = new LineCounter();
  private readonly document: Document;

  /** With `isData` it may be a stranger's: no variable is filled in, and nothing takes time out of proportion to its size. */
  constructor(
    private readonly file: string,
    saved: string,
    private readonly options: { isData?: boolean } = {},
  ) {
    // The YAML parser does not end a line, and so a comment, at a lone carriage return.
    const text = saved.replace(/\r\n?/g, "\n");
    this.document = parseDocument(text, {
      uniqueKeys: !options.isData,
      lineCounter: this.lines,
      intAsBigInt: true,
      prettyErrors: false,
      merge: !options.isData,
    });
    const [error] = [...this.document.errors, ...this.document.warnings];
    if (error) {
      const line = text.split("\n")[this.lines.linePos(error.pos[0]).line - 1] ?? "";
      const hint = SYNTAX_HINTS.find(([pattern]) => pattern.test(line))?.[1];
      // The parser ends some messages with the text that it met, or with advice for programmers.
      const message = error.message.replace(/[:;] .*$/s, "");
      throw invalid(`${this.at(error.pos[0])}: ${message}`, hint);
    }
    if (this.document.contents !== null) return;
    throw invalid(`${file} declares nothing`, options.isData ? undefined : "`sidereal init` writes a start.");
  }

  private at(offset: number): string {
    const { line, col } = this.lines.linePos(offset);
    return `${this.file}:${line}:${col}`;
  }

  /** `file:line:column` of a path, or of the nearest thing above it that exists. */
  readonly locate = (path: Path): string => {
    let node: unknown = this.document.contents;
    let offset = 0;
    for (const key of path) {
      const pair = isMap(node)
        ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
        : undefined;
      node = isSeq(node) && typeof key === "number" ? node.items[key] : pair?.value;
      const named = pair?.key ?? node;
      if (!isNode(named)) break;
      offset = named.range?.[0] ?? offset;
    }
    return this.at(offset);
  };

  has(section: string): boolean {
    return isMap(this.document.contents) && this.document.has(section);
  }

  /** Drops top-level sections, so that their variables need not be set. */
  drop(sections: readonly string[]): void {
    if (isMap(this.document.contents)) for (const section of sections) this.document.delete(section);
  }

  /** Plain data, with `${NAME}` filled in. An integer too large for a number becomes a decimal string. */
  read(env: NodeJS.ProcessEnv = {}): unknown {
    const { isData } = this.options;
    const missing: string[] = [];
    // Filled in after parsing, so that a variable's text cannot add structure.
    const fill = (text: string, place: string) =>
      replaceVariables(text, (whole, escaped, inside) => {
        if (escaped) return whole.slice(1);
        if (isData) return whole;
        const [, name, fallback] = /^(\w+)(?::-(.*))?$/s.exec(inside) ?? [];
        if (name === undefined) {
          const forms = "${NAME} or ${NAME:-default}, with letters, digits and underscores; $${ keeps the text";
          throw invalid(`${place}: a variable is written ${forms}`);
        }
        const value = KEY_VARIABLES.has(name) ? undefined : env[name] || fallback;
        const reason = KEY_VARIABLES.has(name) ? "holds the operator's key, which no config may use" : "is not set";
        if (value === undefined) missing.push(`${place}: the variable ${name} ${reason}`);
        return value ?? "";
      });
    visit(this.document, {
      Map: (_role, { items }) => {
        const keys = new Set<string>();
        for (const { key } of isData ? items : []) {
          const place = this.at((isNode(key) && key.range?.[0]) || 0);
          if (!isScalar(key) || keys.has(String(key.value))) throw invalid(`${place}: a key must be text, and unique`);
          keys.add(String(key.value));
        }
      },
      Alias: (_role, { range }) => {
        if (isData) throw invalid(`${this.at(range?.[0] ?? 0)}: a manifest cannot have an alias`);
      },
      Scalar: (role, node) => {
        const place = this.at(node.range?.[0] ?? 0);
        if (typeof node.value === "string" && role !== "key") node.value = fill(node.value, place);
        // Bytes are written 0x…, which YAML would read as a number and strip of leading zeros.
        else if (node.format === "HEX") node.value = node.source;
        else if (typeof node.value === "bigint") {
          node.value = Number.isSafeInteger(Number(node.value)) ? Number(node.value) : String(node.value);
        }
        refuseSecrets(node.value, `${place}: the config`);
      },
    });
    if (missing.length > 0) throw invalid(missing.join("\n"), "Set it, or give a default: ${NAME:-default}.");
    try {
      return this.document.toJS({ maxAliasCount: 10_000 }) ?? {};
    } catch (error) {
      throw invalid(`${this.file}: ${messageOf(error)}`);
    }
  }
}
