import { cloneElement, useId, type HTMLAttributes, type ReactElement, type ReactNode } from 'react';

interface FieldProps {
  label: string;
  hint?: string;
  children: ReactElement<HTMLAttributes<HTMLElement>>;
}

export function Field({ label, hint, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && (
        <p className="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

interface ChoiceProps {
  label: string;
  /** The text of the option that chooses nothing, if there is to be one. */
  none?: string;
  options: readonly string[] | Record<string, string>;
  value?: string;
  onChange: (value: string) => void;
}

export function Choice({ label, none, options, value = '', onChange }: ChoiceProps): ReactNode {
  return (
    <Field label={label}>
      <select value={value} onChange={(event) => onChange(event.target.value)}>
        {none && <option value="">{none}</option>}
        {Object.entries(options).map(([key, text]) => (
          <option key={key} value={Array.isArray(options) ? text : key}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}
