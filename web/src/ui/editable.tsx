import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Tagged } from "../api/request.js";
import { useAction } from "../api/use-action.js";
import { Failure, Loading } from "./states.js";

export const WHY_READ_ONLY =
  "The config file declares it, so it cannot be edited or deleted here. Edit the file, and send the daemon SIGHUP.";

interface EditableProps<Body> {
  read: () => Promise<Tagged<Body>>;
  children: (stored: Tagged<Body>) => ComponentChildren;
}

/** Reads a resource once, for a form. One that the API cannot change comes with no tag. */
export function Editable<Body>({ read, children }: EditableProps<Body>) {
  const { run, result, error } = useAction<Tagged<Body>>();
  useEffect(() => run(read), []);
  if (error) return <Failure error={error} retry={() => run(read)} />;
  if (!result) return <Loading />;
  return result.tag === undefined ? <p class="card">{WHY_READ_ONLY}</p> : <>{children(result)}</>;
}
