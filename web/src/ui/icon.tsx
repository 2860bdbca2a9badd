const PATHS = {
  overview: "M12 3a9 9 0 1 0 9 9M12 8a4 4 0 1 0 4 4M12 12l6.5-6.5",
  feed: "M3 12h4l3-8 4 16 3-8h4",
  workers: "M12 21a8 8 0 1 0 0-16 8 8 0 0 0 0 16ZM12 9v4l2.5 2M9.5 2h5",
  operators: "m12 3 2.7 5.8 6.3.8-4.6 4.4 1.2 6.3L12 17.2l-5.6 3.1L7.6 14 3 9.6l6.3-.8Z",
  monitors: "M2 12s3.5-7 10-7 10 7 10 7-3.5 7-10 7S2 12 2 12ZM12 15a3 3 0 1 0 0-6 3 3 0 0 0 0 6Z",
  sinks: "M21 3 3 10.5l7 3.5 3.5 7ZM21 3 10 14",
  letters: "M3 6h18v13H3ZM3 7l9 7 9-7",
  check: "m5 12.5 4.5 4.5L19 7.5",
  cross: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  clock: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18ZM12 7v5l3.5 2",
  dash: "M6 12h12",
  dots: "M5 12h.5M11.75 12h.5M18.5 12h.5",
  question: "M8.5 8.5a3.5 3.5 0 1 1 5.2 3c-1.1.7-1.7 1.3-1.7 2.7M12 18.5v.2",
  alert: "M12 3.5 2.5 20h19ZM12 10v4.5M12 17.2v.1",
  shield: "M12 3 4.5 6v6c0 4.5 3 7.5 7.5 9 4.5-1.5 7.5-4.5 7.5-9V6Z",
  pause: "M8.5 5v14M15.5 5v14",
  play: "M7 4.5v15L19 12Z",
  plus: "M12 5v14M5 12h14",
  replay: "M4 4v5h5M4.5 9A8 8 0 1 1 4 13",
  chevron: "m9 6 6 6-6 6",
  sun: "M12 16a4 4 0 1 0 0-8 4 4 0 0 0 0 8ZM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.4 1.4M17.6 17.6 19 19M5 19l1.4-1.4M17.6 6.4 19 5",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5Z",
  lock: "M5 11h14v10H5ZM8 11V7a4 4 0 0 1 8 0v4",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
