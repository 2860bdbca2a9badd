import { siderealAngle } from "../format/time.js";

export function Brand() {
  return (
    <span class="brand">
      <img src="icon.svg" alt="" width={36} height={36} />
      Sidereal
    </span>
  );
}

const GOLDEN_ANGLE = 137.508;

const TRAILS = Array.from({ length: 130 }, (_, index) => ({
  radius: 16 + index * 4.6,
  turn: index * GOLDEN_ANGLE + ((index * index) % 47),
  sweep: 22 + ((index * 7) % 26),
  brightness: 0.12 + ((index * 13) % 10) / 16,
  gold: index % 5 === 2,
}));

/** A long exposure of the sky around the pole, turned to the sidereal time of an instant. */
export function StarTrails({ unixMs }: { unixMs: number }) {
  return (
    <svg class="trails" viewBox="-620 -620 1240 1240" aria-hidden="true">
      <g transform={`rotate(${-siderealAngle(unixMs)})`}>
        {TRAILS.map(({ radius, turn, sweep, brightness, gold }) => (
          <g key={radius} class={gold ? "gold" : undefined} transform={`rotate(${turn})`} opacity={brightness}>
            <circle class="trail" r={radius} pathLength={360} stroke-dasharray={`${sweep} 360`} />
            <circle cx={radius} r={1.6} />
          </g>
        ))}
      </g>
      <path class="gold" d="M0-10 2-2 10 0 2 2 0 10-2 2-10 0-2-2Z" />
    </svg>
  );
}
