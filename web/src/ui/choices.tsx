import { useId } from "preact/hooks";
import { clip } from "../format/text.js";

interface CheckProps {
  label: string;
  detail: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  /** Makes it one of a group of radio buttons. */
  group?: string;
}

export function Check({ label, detail, checked, onChange, group }: CheckProps) {
  return (
    <label class="choice">
      <input
        {...(group ? { type: "radio", name: group } : { type: "checkbox" })}
        checked={checked}
        onChange={() => onChange(!checked)}
      />
      <span>
        <bdi class="strong">{clip(label, 60)}</bdi> <small class="muted">{clip(detail, 160)}</small>
      </span>
    </label>
  );
}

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
          <Check
            key={value}
            label={value}
            detail={detail}
            checked={chosen.includes(value)}
            onChange={() => toggle(value)}
          />
        ))}
      </div>
    </fieldset>
  );
}

interface OneOfProps {
  legend: string;
  /** Each value, with its name and a line about it. */
  options: Readonly<Record<string, readonly [string, string]>>;
  value: string;
  onChange: (value: string) => void;
}

export function OneOf({ legend, options, value, onChange }: OneOfProps) {
  const group = useId();
  return (
    <fieldset>
      <legend>{legend}</legend>
      <div class="choices few">
        {Object.entries(options).map(([option, [label, detail]]) => (
          <Check
            key={option}
            group={group}
            label={label}
            detail={detail}
            checked={option === value}
            onChange={() => onChange(option)}
          />
        ))}
      </div>
    </fieldset>
  );
}
