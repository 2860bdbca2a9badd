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

  constructor(
    private readonly file: string,
    text: string,
  ) {
    this.document = parseDocument(text, {
      lineCounter: this.lines,
      intAsBigInt: true,
      prettyErrors: false,
      merge: true,
    });
    const [error] = [...this.document.errors, ...this.document.warnings];
    if (error) {
      const line = text.split("\n")[this.lines.linePos(error.pos[0]).line - 1] ?? "";
      const hint = SYNTAX_HINTS.find(([pattern]) => pattern.test(line))?.[1];
      // The parser ends some messages with the text that it met, or with advice for programmers.
      const message = error.message.replace(/[:;] .*$/s, "");
      throw invalid(`${this.at(error.pos[0])}: ${message}`, hint);
    }
    if (this.document.contents === null) throw invalid(`${file} declares nothing`, "`sidereal init` writes a start.");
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

  /** Drops top-level sections, so that their variables need not be set. */
  drop(sections: readonly string[]): void {
    if (isMap(this.document.contents)) for (const section of sections) this.document.delete(section);
  }

  /** Plain data, with `${NAME}` filled in. An integer too large for a number becomes a decimal string. */
  read(env: NodeJS.ProcessEnv): unknown {
    const missing: string[] = [];
    // Filled in after parsing, so that a variable's text cannot add structure. `${{` is a dollar sign in a template.
    const fill = (text: string, place: string) =>
      text.replace(/\$(\$?)\{(?!\{)([^}]*)\}/g, (whole, escaped: string, inside: string) => {
        if (escaped) return whole.slice(1);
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
