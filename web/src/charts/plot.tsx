import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Tone } from "../ui/badge.js";

export interface Mark {
  readonly key: string;
  readonly value: number;
  readonly tone: Tone | "accent";
  /** What its tone stands for. */
  readonly series: string;
  /** Its place on the horizontal axis, in words. */
  readonly at: string;
  readonly description: string;
  /** Has no value: a cross at the top stands in. */
  readonly absent?: boolean;
  /** What it is measured against, drawn as a dashed line across its own place. */
  readonly limit?: number;
}

interface PlotProps {
  label: string;
  marks: readonly Mark[];
  formatTick: (value: number) => string;
  limitLabel?: string;
}

const HEIGHT = 190;
const [TOP, BOTTOM] = [12, HEIGHT - 24];
const CHARACTER_WIDTH = 6.8;

/** Whole, round steps from zero that reach a value in at most four. */
function ticksUpTo(highest: number): number[] {
  const rough = Math.max(1, highest / 4);
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find((factor) => factor * magnitude >= rough) ?? 10) * magnitude;
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, index) => index * step);
}

/** Drawn at the size that it is shown in, so its text is never scaled. */
function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return { ref, width };
}

/** Stars on stems, oldest first. The pointer or the arrow keys pick the one that the caption describes. */
export function Plot({ label, marks, formatTick, limitLabel }: PlotProps) {
  const { ref, width } = useWidth();
  const [picked, setPicked] = useState<string>();
  const found = marks.findIndex(({ key }) => key === picked);
  const active = found < 0 ? marks.length - 1 : found;

  const ticks = ticksUpTo(Math.max(...marks.map(({ value, limit = 0 }) => Math.max(value, limit * 1.15))));
  const left = 10 + CHARACTER_WIDTH * Math.max(...ticks.map((tick) => formatTick(tick).length));
  const slot = Math.max(0, width - left) / marks.length;
  const lone = marks.length === 1;
  const y = (value: number) => BOTTOM - ((BOTTOM - TOP) * value) / (ticks.at(-1) ?? 1);
  const limits = marks.flatMap(({ limit }, index) =>
    limit === undefined ? [] : [index, index + 1].map((edge) => `${left + slot * edge},${y(limit)}`),
  );

  function step(event: KeyboardEvent) {
    const next = marks[active + (event.key === "ArrowLeft" ? -1 : event.key === "ArrowRight" ? 1 : Number.NaN)];
    if (next) setPicked(next.key);
  }

  return (
    <figure class="plot" aria-label={label} tabIndex={0} onKeyDown={step} onPointerLeave={() => setPicked(undefined)}>
      <ul class="legend">
        {[...new Map(marks.map(({ tone, series }) => [series, tone]))].map(([series, tone]) => (
          <li key={series} class={tone}>
            {series}
          </li>
        ))}
        {limitLabel && <li class="dashed">{limitLabel}</li>}
      </ul>
      <div ref={ref}>
        <svg width="100%" height={HEIGHT} aria-hidden="true">
          {ticks.map((tick) => (
            <g key={tick} transform={`translate(0 ${y(tick)})`}>
              <line class="rule" x1={left} x2={width} />
              <text x={left - 8} dy="0.32em" text-anchor="end">
                {formatTick(tick)}
              </text>
            </g>
          ))}
          {marks.map(({ key, value, tone, absent }, index) => (
            <g
              key={key}
              class={`mark ${tone} ${index === found ? "picked" : ""}`}
              transform={`translate(${left + slot * (index + 0.5)} 0)`}
              onPointerEnter={() => setPicked(key)}
            >
              <rect x={-slot / 2} y={TOP - 8} width={slot} height={BOTTOM - TOP + 8} rx={3} />
              <line y1={BOTTOM} y2={absent ? TOP : y(value)} stroke-dasharray={absent ? "2 4" : undefined} />
              {absent ? <path d={`M-4 ${TOP - 4}l8 8m0-8l-8 8`} /> : <circle cy={y(value)} r={Math.min(4, slot / 2)} />}
            </g>
          ))}
          {limits.length > 0 && <polyline class="limit" points={limits.join(" ")} />}
          <text x={lone ? left + slot / 2 : left} y={HEIGHT - 4} text-anchor={lone ? "middle" : "start"}>
            {marks[0]?.at}
          </text>
          <text x={width} y={HEIGHT - 4} text-anchor="end">
            {!lone && marks.at(-1)?.at}
          </text>
        </svg>
      </div>
      <figcaption aria-live={found < 0 ? "off" : "polite"}>
        <span class="muted">{found < 0 ? "Latest" : marks[active]?.at}:</span> {marks[active]?.description}
      </figcaption>
    </figure>
  );
}
