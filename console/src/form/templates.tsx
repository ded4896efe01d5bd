import type {
  ArrayFieldItemTemplateProps,
  ArrayFieldTemplateProps,
  FieldTemplateProps,
  ObjectFieldTemplateProps,
} from '@rjsf/utils';
import { ArrowUp, Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRefusals } from './refusals';

export function FieldTemplate({
  id,
  schema,
  fieldPathId,
  required,
  children,
}: FieldTemplateProps): ReactNode {
  const { path } = fieldPathId;
  const refusals = useRefusals(path);
  const key = path.at(-1);
  // The argument's own name, not its title: that is what the JSON and the server's messages use.
  const name =
    typeof key === 'number' ? `${path.findLast((part) => typeof part === 'string')} ${key + 1}` : key;
  const group = schema.type === 'object' || schema.type === 'array' || schema.anyOf !== undefined;

  if (name === undefined) return <div className="stack">{children}</div>;
  // A union has already drawn the name and the notes of its branch.
  if (schema.branch) {
    return (
      <div className="stack">
        {!group && (
          <label className="unseen" htmlFor={id}>
            {name}
          </label>
        )}
        {children}
      </div>
    );
  }

  const marks = (
    <span className="marks">
      {!schema.enum && !schema.anyOf && String(schema.type ?? 'JSON')}
      {required && typeof key === 'string' && <em>required</em>}
    </span>
  );
  const notes = (
    <div id={`${id}:notes`} className="notes">
      {refusals.map((message) => (
        <p key={message} className="problem">
          {message}
        </p>
      ))}
      {schema.description && <p className="hint">{schema.description}</p>}
    </div>
  );
  return group ? (
    <fieldset className="argument">
      <legend>
        <span className="name">{name}</span> {marks}
      </legend>
      {notes}
      <div className="nested stack">{children}</div>
    </fieldset>
  ) : (
    <div className="argument field">
      <div>
        <label className="name" htmlFor={id}>
          {name}
        </label>{' '}
        {marks}
      </div>
      {children}
      {notes}
    </div>
  );
}

export function ObjectFieldTemplate({ properties }: ObjectFieldTemplateProps): ReactNode {
  if (properties.length === 0) return <p className="hint">This tool takes no arguments.</p>;
  return properties.map((property) => property.content);
}

export function ArrayFieldTemplate({
  items,
  canAdd,
  onAddClick,
  fieldPathId,
}: ArrayFieldTemplateProps): ReactNode {
  return (
    <>
      {items}
      {canAdd && (
        <button type="button" className="add" onClick={onAddClick}>
          <Plus /> Add to {fieldPathId.path.findLast((part) => typeof part === 'string')}
        </button>
      )}
    </>
  );
}

export function ArrayFieldItemTemplate({
  children,
  buttonsProps,
  index,
}: ArrayFieldItemTemplateProps): ReactNode {
  const { hasMoveUp, hasRemove, onMoveUpItem, onRemoveItem } = buttonsProps;
  return (
    <div className="item">
      {children}
      <div className="item-buttons">
        {hasMoveUp && (
          <button
            type="button"
            className="quiet icon"
            aria-label={`Move item ${index + 1} up`}
            onClick={onMoveUpItem}
          >
            <ArrowUp />
          </button>
        )}
        {hasRemove && (
          <button
            type="button"
            className="quiet icon"
            aria-label={`Remove item ${index + 1}`}
            onClick={onRemoveItem}
          >
            <X />
          </button>
        )}
      </div>
    </div>
  );
}
