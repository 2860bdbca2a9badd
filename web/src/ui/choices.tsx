import { clip } from "../format/text.js";

interface ChoicesProps {
  legend: string;
  /** Each value, with a line about it. */
  options: ReadonlyMap<string, string>;
  chosen: readonly string[];
  onChange: (chosen: string[]) => void;
}

export function Choices({ legend, options, chosen, onChange }: ChoicesProps) {
  const toggle = (value: string) =>
    onChange(chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value]);
  return (
    <fieldset>
      <legend>{legend}</legend>
      <div class="choices">
        {[...options].map(([value, detail]) => (
          <label key={value} class="choice">
            <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} />
            <span>
              <bdi class="strong">{clip(value, 60)}</bdi> <small class="muted">{clip(detail, 160)}</small>
            </span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
