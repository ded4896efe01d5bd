import type { FieldProps, RJSFSchema as Schema } from '@rjsf/utils';
import { useState, type ReactNode } from 'react';
import { textOf } from './drawable';

/** The library's own union starts on its first branch. This one starts on none, so that nothing is sent. */
export function UnionField(props: FieldProps<unknown>): ReactNode {
  const { schema, formData, fieldPathId, registry } = props;
  const branches = schema.anyOf as Schema[];
  const [chosen, setChosen] = useState(() =>
    formData === undefined ? -1 : registry.schemaUtils.getClosestMatchingOption(formData, branches, 0),
  );
  const branch = branches[chosen];
  const { SchemaField } = registry.fields;

  function choose(index: number): void {
    setChosen(index);
    props.onChange(branches[index] && seedOf(branches[index]), fieldPathId.path, undefined, fieldPathId.$id);
  }

  return (
    <>
      <select
        aria-label={`Kind of ${props.name || 'arguments'}`}
        value={chosen}
        onChange={(event) => choose(Number(event.target.value))}
      >
        <option value={-1}>{String(schema.placeholder) || 'Not set'}</option>
        {branches.map((option, index) => (
          <option key={index} value={index}>
            {nameOf(option)}
          </option>
        ))}
      </select>
      {branch && SchemaField && branch.enum?.length !== 1 && (
        <SchemaField {...props} key={chosen} schema={{ ...branch, branch: true }} />
      )}
    </>
  );
}

/** The properties that can have only one value, which is how branches are usually told apart. */
function tagsOf({ properties = {} }: Schema): [string, unknown][] {
  return Object.entries(properties as Record<string, Schema>).flatMap(([name, property]) =>
    property.enum?.length === 1 ? [[name, property.enum[0]]] : [],
  );
}

function seedOf(branch: Schema): unknown {
  if (branch.type === 'object') return Object.fromEntries(tagsOf(branch));
  return branch.enum?.length === 1 ? branch.enum[0] : undefined;
}

function nameOf(branch: Schema): string {
  if (branch.title) return branch.title;
  if (branch.enum) return branch.enum.map(textOf).join(', ');
  if (!branch.properties) return String(branch.type ?? 'JSON');
  const [tag] = tagsOf(branch);
  return tag ? textOf(tag[1]) : `{ ${Object.keys(branch.properties).join(', ')} }`;
}
