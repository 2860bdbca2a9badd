import { expect, test } from "vitest";
import { InputError } from "../../src/base/errors.js";
import { Random } from "../chaos/random.js";
import { type Definition, type Definitions, Model } from "./model.js";
import { type SharedStore, sharedStore, type TestDaemon } from "./shared-store.js";

const STEPS = 40;
const SEEDS = process.env.SIDEREAL_TEST_SEEDS?.split(",").map(Number) ?? [1, 2, 3, 4];
const IDS = ["one", "two"];

/** The keys that each daemon is started with. The two never have the same. */
const KEYS = { east: ["alice", "alice", "alice", undefined], west: ["bob", "bob", "carol"] };
type Name = keyof typeof KEYS;

function refusedIfMistaken(error: unknown): undefined {
  if (!(error instanceof InputError)) throw error;
}

/** Takes each step in the model and with real daemons. */
class Trial {
  readonly story: string[] = [];
  private readonly model = new Model();
  private readonly daemons = new Map<Name, TestDaemon>();
  private readonly files: Record<Name, Definitions> = { east: {}, west: {} };

  constructor(
    private readonly world: SharedStore,
    private readonly random: Random,
  ) {}

  async step(): Promise<void> {
    const name = this.random.pick(["east", "west"] as const);
    const id = this.random.pick(IDS);
    const daemon = this.daemons.get(name);
    const act = this.random.pick(["write", "write", "write", "delete", "delete", "edit", "edit", "edit", "stop"]);
    if (!daemon) await this.start(name, id);
    else if (act === "write") await this.write(name, daemon, id);
    else if (act === "delete") await this.delete(name, daemon, id);
    else if (act === "edit") await this.edit(name, daemon, id);
    else await this.stop(name, daemon);
    await this.compare();
  }

  private definition(key: string | undefined): Definition {
    const role = this.random.pick(["run", "verify"] as const);
    const anyone = this.random.pick(["alice", "bob", "carol"]);
    const operator = key && this.random.percent(role === "run" ? 90 : 20) ? key : anyone;
    return { role, operator, graceLedgers: this.random.between(1, 3) };
  }

  private edited(name: Name, id: string, key: string | undefined): Definitions {
    const { [id]: declared, ...others } = this.files[name];
    return declared && this.random.percent(60) ? others : { ...others, [id]: this.definition(key) };
  }

  private workersOf(file: Definitions) {
    return Object.entries(file).map(([id, { operator, ...fields }]) => this.world.worker(operator, { id, ...fields }));
  }

  private tell(words: string, detail: unknown, accepted: boolean, expected: boolean): void {
    this.story.push(`${words} ${JSON.stringify(detail)}: ${accepted ? "accepted" : "refused"}`);
    expect(accepted, this.story.join("\n")).toBe(expected);
  }

  private async start(name: Name, id: string): Promise<void> {
    const key = this.random.pick(KEYS[name]);
    const file = this.random.pick([this.files[name], {}, this.edited(name, id, key)]);
    const daemon = await this.world.start(key, { workers: this.workersOf(file) }).catch(refusedIfMistaken);
    this.tell(`${name} starts as ${key} with`, file, daemon !== undefined, this.model.start(name, key, file));
    if (!daemon) return;
    this.daemons.set(name, daemon);
    this.files[name] = file;
  }

  private async stop(name: Name, daemon: TestDaemon): Promise<void> {
    this.story.push(`${name} stops`);
    await daemon.stop();
    this.daemons.delete(name);
    this.model.running.delete(name);
  }

  private async edit(name: Name, daemon: TestDaemon, id: string): Promise<void> {
    const file = this.edited(name, id, this.model.running.get(name)?.key);
    const accepted = await daemon.declare(...this.workersOf(file)).then(() => true, refusedIfMistaken);
    this.tell(`${name} reloads`, file, accepted === true, this.model.reload(name, file));
    if (accepted) this.files[name] = file;
  }

  private async write(name: Name, daemon: TestDaemon, id: string): Promise<void> {
    const definition = this.definition(this.model.running.get(name)?.key);
    const [body] = this.workersOf({ [id]: definition });
    const exists = id in this.model.rows;
    const { status } = await (exists ? daemon.put(`/v1/workers/${id}`, body) : daemon.post("/v1/workers", body));
    this.tell(`${name} writes ${id}`, definition, status < 300, this.model.write(name, id, definition));
    expect(status).toBeLessThan(500);
  }

  private async delete(name: Name, daemon: TestDaemon, id: string): Promise<void> {
    const { status } = await daemon.delete(`/v1/workers/${id}`);
    this.tell(`${name} deletes`, id, status === 204, this.model.delete(name, id));
    expect(status).toBeLessThan(500);
  }

  /** Reloading the same file makes a daemon look at the store now, and not within a second. */
  private async compare(): Promise<void> {
    // The second round lets each daemon see what the other did in the first.
    for (const [name, daemon] of [...this.daemons, ...this.daemons]) {
      // A revision that is replaced before it begins leaves no trace, so each gets a ledger.
      await this.world.sandbox.closeLedger();
      await daemon.declare(...this.workersOf(this.files[name]));
      this.model.reload(name, this.files[name]);
    }
    await this.world.sandbox.closeLedger();
    const story = this.story.join("\n");
    expect(await this.world.revisions(), story).toEqual(this.model.revisions);
    for (const [name, daemon] of this.daemons)
      expect(await this.viewOf(daemon), `${story}\nas seen by ${name}`).toEqual(this.model.view(name));
  }

  private async viewOf({ items, network }: TestDaemon) {
    const workers: any[] = await items("/v1/workers");
    const definitionOf = ({ role, operator, graceLedgers }: any) => ({
      role,
      operator: this.world.nameOf(operator),
      graceLedgers,
    });
    return {
      listed: Object.fromEntries(workers.map((worker) => [worker.id, definitionOf(worker)])),
      fired: IDS.filter((id) => network.workers.runner.workerStatus(id)),
      setAside: IDS.filter((id) => workers.some((worker) => worker.id === id && worker.status.state === "set-aside")),
      judged: network.workers.verifier.status().workers,
    };
  }
}

test.each(SEEDS)("two daemons with different keys keep to the manual's rules on one store, seed %i", async (seed) => {
  const trial = new Trial(await sharedStore(), new Random(seed, "ownership"));
  for (let step = 0; step < STEPS; step++) await trial.step();
  for (const outcome of ["accepted", "refused"]) expect(trial.story.join()).toContain(outcome);
});
