import { useEffect, useState } from "preact/hooks";
import { abbreviate } from "../format/text.js";

/** An address or a hash, shortened. Pressing it shows the whole and copies it. */
export function Id({ value }: { value: string }) {
  const [state, setState] = useState<"short" | "whole" | "copied">("short");
  useEffect(() => {
    if (state !== "copied") return;
    const timer = setTimeout(() => setState("whole"), 1500);
    return () => clearTimeout(timer);
  }, [state]);

  async function toggle() {
    if (state !== "short") return setState("short");
    try {
      await navigator.clipboard.writeText(value);
      setState("copied");
    } catch {
      // Over plain HTTP off loopback there is no clipboard, and the text can be selected instead.
      setState("whole");
    }
  }

  return (
    <button type="button" class={`id mono ${state}`} title={value} aria-expanded={state !== "short"} onClick={toggle}>
      {state === "short" ? abbreviate(value) : value}
    </button>
  );
}
