import { InputError, messageOf } from "../../../base/errors.js";
import type { Resources } from "../../config/config-schema.js";
import { byId, pathOf, prerequisitesOf, type ResourceName, without } from "./resources.js";

/** What is wrong with a resource that was made through the API. */
export interface Fault extends ResourceName {
  /** False if it runs all the same, as one does that only lacks a sink. */
  readonly setAside: boolean;
  readonly reason: string;
  /** What a change that would cause the fault is refused with. */
  readonly error: unknown;
}

export function faultOf({ kind, id }: ResourceName, error: unknown): Fault {
  const message = messageOf(error);
  const naming = [`${pathOf({ kind, id })}: `, `Worker ${id}: `, `Backstop ${id}: `];
  const prefix = naming.find((words) => message.startsWith(words)) ?? "";
  return { kind, id, setAside: true, reason: message.slice(prefix.length), error };
}

export function badReference(name: ResourceName, problem: string): InputError {
  return new InputError("invalid_reference", `${pathOf(name)}: ${problem}`, {
    hint: "What was made through the API counts too. Change or delete it before removing what it uses.",
  });
}

export function describeFault(fault: Fault): string {
  const state = fault.setAside ? "is set aside" : "runs, but some of its alerts wait";
  return `${pathOf(fault)} ${state}: ${fault.reason}`;
}

/** Collects the faults of stored resources. One in any other resource is thrown, for the config file has to be right. */
export class Faults {
  private readonly found = new Map<string, Fault>();

  constructor(private readonly isStored: (name: ResourceName) => boolean) {}

  get all(): Fault[] {
    return [...this.found.values()];
  }

  /** The first fault of a resource is kept, unless a later one is graver. */
  add(fault: Fault): void {
    if (!this.isStored(fault)) throw fault.error;
    if (!this.isSetAside(fault)) this.found.set(pathOf(fault), fault);
  }

  isSetAside(name: ResourceName): boolean {
    return this.found.get(pathOf(name))?.setAside ?? false;
  }

  /** Sets a resource aside if its check throws. */
  check(name: ResourceName, check: () => unknown): void {
    try {
      check();
    } catch (error) {
      this.add(faultOf(name, error));
    }
  }

  /** Sets aside what depends on something that is set aside, and gives the rest. */
  sound(resources: Resources): Resources {
    for (let count = -1; count !== this.setAside.length; ) {
      count = this.setAside.length;
      for (const kind of ["monitors", "workers", "backstops"] as const) {
        for (const [id, body] of byId(resources, kind)) {
          for (const needed of prerequisitesOf(kind, body)) this.inherit({ kind, id }, needed);
        }
      }
    }
    return without(resources, this.setAside);
  }

  private get setAside(): Fault[] {
    return this.all.filter(({ setAside }) => setAside);
  }

  private inherit(name: ResourceName, needed: ResourceName): void {
    // What the file declares can only name what the file declares, or a catalog.
    if (!this.isSetAside(needed) || this.isSetAside(name) || !this.isStored(name)) return;
    this.add(faultOf(name, badReference(name, `it needs ${pathOf(needed)}, which is set aside`)));
  }
}
