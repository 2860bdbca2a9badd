import { useEffect, useRef, useState } from "preact/hooks";
import { get, RequestError } from "../api/request.js";
import { token } from "../api/token.js";
import { useAction } from "../api/use-action.js";
import { Field, submitting } from "../ui/field.js";
import { Failure } from "../ui/states.js";
import { Brand, StarTrails } from "./brand.js";

const WRONG = new RequestError("unauthorized", "That is not this daemon's token.");

async function tryToken(text: string): Promise<void> {
  // A token is printable ASCII, and a header could carry nothing else.
  if (!/^[!-~]+$/.test(text)) throw WRONG;
  token.set(text);
  await get("status").catch((error: unknown) => {
    token.forget();
    throw error instanceof RequestError && error.status === 401 ? WRONG : error;
  });
}

export function Gate({ onOpen }: { onOpen: () => void }) {
  const [text, setText] = useState("");
  const unlock = useAction<void>();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector("input")?.focus(), []);
  return (
    <main class="gate night sky">
      <StarTrails unixMs={performance.timeOrigin} />
      <form ref={form} class="card" onSubmit={submitting(() => unlock.run(() => tryToken(text.trim()).then(onOpen)))}>
        <Brand />
        <h1>This daemon needs its token</h1>
        <Field
          label="API token"
          kind="secret"
          required
          value={text}
          onChange={setText}
          hint="The value of server.token in its config. It is kept in this tab only."
        />
        {unlock.error && <Failure error={unlock.error} />}
        <button type="submit" class="primary" aria-busy={unlock.busy}>
          Unlock
        </button>
      </form>
    </main>
  );
}
