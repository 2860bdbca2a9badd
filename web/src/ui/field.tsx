import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: ComponentChildren;
  placeholder?: string;
  required?: boolean;
  /** `code` is for ids and expressions; `secret` is hidden as it is typed. */
  kind?: "text" | "code" | "secret";
  autocomplete?: "off" | "new-password";
}

export function Field({ label, value, onChange, hint, kind = "text", autocomplete = "off", ...rest }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        {...rest}
        {...(kind === "secret" ? { type: "password" } : { type: "text" })}
        id={id}
        class={kind === "code" ? "mono" : undefined}
        value={value}
        autocomplete={autocomplete}
        autocapitalize={kind === "text" ? undefined : "off"}
        spellcheck={kind === "text"}
        aria-describedby={hint ? `${id}-hint` : undefined}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {hint && (
        <p id={`${id}-hint`} class="muted">
          {hint}
        </p>
      )}
    </div>
  );
}

export function TextArea({ label, value, onChange, hint }: Pick<FieldProps, "label" | "value" | "onChange" | "hint">) {
  const id = useId();
  const onInput = (event: { currentTarget: HTMLTextAreaElement }) => onChange(event.currentTarget.value);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <textarea id={id} rows={3} value={value} spellcheck={false} aria-describedby={`${id}-hint`} onInput={onInput} />
      <p id={`${id}-hint`} class="muted">
        {hint}
      </p>
    </div>
  );
}

interface SelectProps extends Pick<FieldProps, "label" | "value" | "onChange"> {
  options: readonly string[];
  /** The wording of options that are not shown as they are. */
  names?: Readonly<Record<string, string>>;
  /** The wording of an extra first option, whose value is empty. */
  any?: string;
}

export function Select({ label, value, onChange, options, names, any }: SelectProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {any && <option value="">{any}</option>}
        {options.map((option) => (
          <option key={option} value={option}>
            {names?.[option] ?? option}
          </option>
        ))}
      </select>
    </div>
  );
}

/** A submit handler that keeps the browser on the page. */
export function submitting(action: () => void) {
  return (event: Event) => {
    event.preventDefault();
    action();
  };
}
