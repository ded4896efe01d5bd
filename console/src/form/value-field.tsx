import { deepEquals, type FieldProps } from '@rjsf/utils';
import type { ReactNode } from 'react';
import { textOf } from './drawable';
import { LiteralInput } from './literal-input';
import { useRefusals } from './refusals';

/** Every field that holds one value. Each has an empty state, in which nothing is sent. */
export function ValueField(props: FieldProps<unknown>): ReactNode {
  const { schema, formData, fieldPathId, required } = props;
  const { $id: id, path } = fieldPathId;
  const change = (value: unknown): void => props.onChange(value, path);
  const placeholder = String(schema.placeholder);
  const control = {
    id,
    'aria-required': required,
    'aria-invalid': useRefusals(path).length > 0,
    'aria-describedby': `${id}:notes`,
  };

  const choices = schema.enum ?? (schema.type === 'boolean' ? [true, false] : undefined);
  if (choices) {
    return (
      <select
        {...control}
        value={choices.findIndex((choice) => deepEquals(choice, formData))}
        onChange={(event) => change(choices[Number(event.target.value)])}
      >
        <option value={-1}>{placeholder || 'Not set'}</option>
        {choices.map((choice, index) => (
          <option key={index} value={index}>
            {textOf(choice)}
          </option>
        ))}
      </select>
    );
  }
  if (schema.type === 'string') {
    // An <input> would drop the line breaks of pasted text.
    return (
      <textarea
        {...control}
        rows={1}
        spellCheck={false}
        placeholder={placeholder}
        value={typeof formData === 'string' ? formData : (JSON.stringify(formData ?? undefined) ?? '')}
        onChange={(event) => change(event.target.value || undefined)}
      />
    );
  }
  const kind = schema.type ? 'number' : 'json';
  return (
    <LiteralInput {...control} kind={kind} placeholder={placeholder} initial={formData} onChange={change} />
  );
}
