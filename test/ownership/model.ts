// The manual's rules for workers on a shared store, as plain data. It imports nothing from src/.

export interface Definition {
  readonly role: "run" | "verify";
  readonly operator: string;
  /** Stands for all the other terms. */
  readonly graceLedgers: number;
}

export type Definitions = Readonly<Record<string, Definition>>;

interface Terms {
  readonly operator: string;
  readonly graceLedgers: number;
  readonly ended: boolean;
}

interface Process {
  readonly key: string | undefined;
  file: Definitions;
  /** The definitions that it is acting on. */
  inForce: Definitions;
}

/** Who gave a definition: the daemon's file or API just now, or whoever stored it. */
type Word = "own" | "stored";

const isSame = (a?: Definition, b?: Definition) => JSON.stringify(a) === JSON.stringify(b);

export class Model {
  /** What the API has stored. */
  readonly rows: Record<string, Definition> = {};
  readonly revisions: Record<string, Terms[]> = {};
  readonly running = new Map<string, Process>();
  /** The operator whose promise each worker is. A worker that is only verified has none. */
  private readonly owners: Record<string, string | undefined> = {};

  /** Each of these gives whether it is accepted. */
  start(name: string, key: string | undefined, file: Definitions): boolean {
    const process = { key, file: {}, inForce: {} };
    if (!this.load(process, file)) return false;
    this.running.set(name, process);
    return true;
  }

  reload(name: string, file: Definitions): boolean {
    return this.load(this.process(name), file);
  }

  write(name: string, id: string, definition: Definition): boolean {
    const process = this.process(name);
    if (!this.mayEdit(process, id)) return false;
    const row = this.rows[id];
    const givesUp = row?.role === "run" && row.operator === this.owners[id];
    const effect = this.effectOf(process, id, definition, "own");
    if (givesUp && definition.role === "verify") this.revise(id, definition);
    else if (effect === "refused") return false;
    else if (effect === "sets terms") this.revise(id, definition);
    this.rows[id] = definition;
    process.inForce = { ...process.inForce, [id]: definition };
    this.takeOn(process);
    return true;
  }

  delete(name: string, id: string): boolean {
    const process = this.process(name);
    const row = this.rows[id];
    if (!row || !this.mayEdit(process, id)) return false;
    if (row.role === "run" && row.operator === this.owners[id]) this.end(id);
    delete this.rows[id];
    this.takeOn(process);
    return true;
  }

  /** What a running daemon should be doing. */
  view(name: string) {
    const { key, file, inForce } = this.process(name);
    const listed = { ...this.rows, ...file };
    const isJudged = (id: string) => {
      const owner = this.owners[id];
      if (id in inForce) return true;
      if (owner === undefined || owner === key) return owner !== undefined;
      return !this.isRunning(owner) && (id in listed || this.revisions[id].at(-1)?.ended);
    };
    const ids = Object.keys(listed).sort();
    return {
      listed,
      fired: ids.filter((id) => inForce[id]?.role === "run"),
      setAside: ids.filter((id) => !(id in inForce)),
      judged: Object.keys(this.revisions).filter(isJudged).length,
    };
  }

  private process(name: string): Process {
    return this.running.get(name)!;
  }

  private isRunning(operator: string): boolean {
    return [...this.running.values()].some(({ key }) => key === operator);
  }

  private belongsToAnother({ key }: Process, operator: string | undefined): boolean {
    return operator !== undefined && operator !== key && this.isRunning(operator);
  }

  private mayEdit(process: Process, id: string): boolean {
    const row = this.rows[id];
    return !(id in process.file) && !(row?.role === "run" && this.belongsToAnother(process, row.operator));
  }

  private effectOf(process: Process, id: string, { role, operator }: Definition, word: Word) {
    const owner = this.owners[id];
    if (role === "run")
      return operator !== process.key || this.belongsToAnother(process, owner) ? "refused" : "sets terms";
    if (owner === undefined) return "sets terms";
    if (operator === owner) return "follows";
    return owner === process.key && word === "own" ? "sets terms" : "refused";
  }

  private load(process: Process, file: Definitions): boolean {
    const edited = Object.entries(file).filter(([id, definition]) => !isSame(process.inForce[id], definition));
    const effects = edited.map(([id, definition]) => this.effectOf(process, id, definition, "own"));
    if (effects.includes("refused")) return false;
    for (const [index, [id, definition]] of edited.entries())
      if (effects[index] === "sets terms") this.revise(id, definition);
    process.file = file;
    this.takeOn(process);
    return true;
  }

  /** A daemon acts on its file, and on each stored definition that it can. */
  private takeOn(process: Process): void {
    const inForce = { ...process.file };
    for (const [id, row] of Object.entries(this.rows)) {
      if (id in process.file) continue;
      const effect = this.effectOf(process, id, row, "stored");
      if (effect === "refused") continue;
      if (effect === "sets terms" && !isSame(process.inForce[id], row)) this.revise(id, row);
      inForce[id] = row;
    }
    process.inForce = inForce;
  }

  private revise(id: string, { role, operator, graceLedgers }: Definition): void {
    this.owners[id] = role === "run" ? operator : undefined;
    const last = this.revisions[id]?.at(-1);
    if (last && !last.ended && last.operator === operator && last.graceLedgers === graceLedgers) return;
    this.end(id);
    this.revisions[id] = [...this.revisions[id], { operator, graceLedgers, ended: false }];
  }

  private end(id: string): void {
    this.revisions[id] = (this.revisions[id] ?? []).map((terms) => ({ ...terms, ended: true }));
  }
}
