const TICKS = 50;
const SWEEP_DEGREES = 270;

/** A graduated arc, like an astrolabe's, lit up to `fraction`. */
export function Dial({ fraction, reading, caption }: { fraction: number; reading: string; caption: string }) {
  return (
    <svg class="dial" viewBox="-95 -95 190 168" role="img" aria-label={`${reading} ${caption}`}>
      {Array.from({ length: TICKS + 1 }, (_, index) => (
        <line
          key={index}
          class={fraction > 0 && index <= fraction * TICKS ? "lit" : undefined}
          y1={-92}
          y2={index % 5 === 0 ? -76 : -83}
          transform={`rotate(${SWEEP_DEGREES * (index / TICKS - 0.5)})`}
        />
      ))}
      <text class="reading" y={12}>
        {reading}
      </text>
      <text y={34}>{caption}</text>
    </svg>
  );
}
