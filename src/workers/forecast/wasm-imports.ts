const HEADER_BYTES = 8;
const IMPORT_SECTION = 2;
const FUNCTION_IMPORT = 0;
/** The host functions that extend the TTL of code, by the short names under which the Soroban host exports them. */
const EXTENDS_CODE = new Set(["l.8", "l.9", "l.d", "l.g"]);

/** The functions that a module imports, as `module.name`. Undefined if it does not list them, or imports anything else. */
function importsOf(wasm: Buffer): string[] | undefined {
  let at = HEADER_BYTES;
  const leb128 = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = wasm[at++] ?? 0;
      value += (byte % 128) * scale;
      if (byte < 128) return value;
    }
  };
  const name = () => {
    const size = leb128();
    at += size;
    return wasm.toString("latin1", at - size, at);
  };
  while (at < wasm.length) {
    const [section, size] = [leb128(), leb128()];
    if (section !== IMPORT_SECTION) {
      at += size;
      continue;
    }
    const imports: string[] = [];
    for (let left = leb128(); left > 0; left--) {
      imports.push(`${name()}.${name()}`);
      if (wasm[at++] !== FUNCTION_IMPORT) return undefined;
      // The index of its type.
      leb128();
    }
    return imports;
  }
  return undefined;
}

/** False only if the module's imports show that it has no means of paying rent for code. */
export function mayExtendCode(wasm: Buffer): boolean {
  return importsOf(wasm)?.some((name) => EXTENDS_CODE.has(name)) ?? true;
}
