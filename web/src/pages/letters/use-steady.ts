import { useEffect, useRef, useState } from "preact/hooks";

/** Long enough to read what a press did, and to aim the next one. */
const LINGER_MS = 3000;

/**
 * Keeps the rows still while someone works in them, so that a press lands on the row that it was aimed at. That is
 * while the pointer is on a row's actions, while an answer or a confirmation is awaited, and for a moment after any
 * touch, key or movement.
 */
export function useSteadiness() {
  const area = useRef<HTMLDivElement>(null);
  const activeAt = useRef(Number.NEGATIVE_INFINITY);
  const [, redraw] = useState(0);
  const touch = () => {
    activeAt.current = performance.now();
  };
  // A tap leaves `:hover` behind for good.
  const pointed = matchMedia("(hover: hover)").matches ? ", .row-actions:hover" : "";
  const isWaitedOn = Boolean(area.current?.querySelector(`.row-actions[data-waiting="true"]${pointed}`));
  if (isWaitedOn) touch();
  const isHeld = performance.now() - activeAt.current < LINGER_MS;

  useEffect(() => {
    const timer = isHeld ? setTimeout(() => redraw((count) => count + 1), LINGER_MS / 3) : undefined;
    return () => clearTimeout(timer);
  });

  return { isHeld, props: { ref: area, onPointerMove: touch, onPointerDown: touch, onKeyDown: touch } };
}

/** The value as it was when the hold began. Another `key`, such as another page, takes its first value all the same. */
export function useSteady<Value>(value: Value | undefined, isHeld: boolean, key?: unknown): Value | undefined {
  const kept = useRef({ value, key });
  if (!isHeld || kept.current.value === undefined || kept.current.key !== key) kept.current = { value, key };
  return kept.current.value;
}
