import { useState, type ChangeEvent, type HTMLAttributes, type ReactNode } from 'react';
import { readJson, readNumber } from './literal';

interface Props extends Omit<HTMLAttributes<HTMLElement>, 'onChange'> {
  kind: 'number' | 'json';
  initial?: unknown;
  placeholder?: string;
  onChange: (value: unknown) => void;
}

/** Keeps the text as it was typed. While that cannot be read, the form around it cannot be submitted. */
export function LiteralInput({ kind, initial, onChange, ...attributes }: Props): ReactNode {
  const [text, setText] = useState(JSON.stringify(initial) ?? '');
  const [problem, setProblem] = useState<string>();

  function change({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>): void {
    const reading = (kind === 'number' ? readNumber : readJson)(target.value);
    target.setCustomValidity(reading.problem ?? '');
    setText(target.value);
    setProblem(reading.problem);
    onChange(reading.value);
  }

  const control = { ...attributes, value: text, onChange: change, ...(problem && { 'aria-invalid': true }) };
  return (
    <>
      {kind === 'number' ? (
        <input autoComplete="off" {...control} />
      ) : (
        <textarea className="mono" rows={2} spellCheck={false} {...control} />
      )}
      {problem && <p className="problem">{problem}</p>}
    </>
  );
}
