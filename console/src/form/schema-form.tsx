import { Validator } from '@cfworker/json-schema';
// The package's index also imports its test kit, which needs a validator that we cannot ship.
import Form from '@rjsf/core/lib/components/Form.js';
import type { Experimental_DefaultFormStateBehavior, ValidatorType } from '@rjsf/utils';
import { useMemo, useState, type ReactNode } from 'react';
import type { Detail } from '../../../src/model/failure';
import { isObject, mapValues, type JsonObject } from '../../../src/model/json';
import { NoForm } from './boundary';
import { drawable } from './drawable';
import { Refusals } from './refusals';
import * as templates from './templates';
import { UnionField } from './union-field';
import { ValueField } from './value-field';

// The server validates. This only finds the branch of a union that some JSON fits, and needs no `eval`.
const validator: ValidatorType = {
  isValid: (schema, data) =>
    data !== undefined && new Validator(structuredClone(schema) as object).validate(data).valid,
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
};

const fields = {
  StringField: ValueField,
  NumberField: ValueField,
  BooleanField: ValueField,
  FallbackField: ValueField,
  AnyOfField: UnionField,
};

const FILL_NOTHING: Experimental_DefaultFormStateBehavior = {
  emptyObjectFields: 'skipDefaults',
  constAsDefaults: 'never',
  arrayMinItems: { populate: 'never' },
};

interface Props {
  schema: JsonObject;
  /** Read once. Give the form a new key to start it from other arguments. */
  initial: JsonObject;
  refusals: Detail[];
  onChange: (value: unknown) => void;
}

export default function SchemaForm({ schema, initial, refusals, onChange }: Props): ReactNode {
  const drawn = useMemo(() => drawable(schema), [schema]);
  const [data, setData] = useState<unknown>(initial);
  if (!drawn) return <NoForm />;
  return (
    <Refusals value={refusals}>
      <Form
        tagName="div"
        idSeparator="/"
        schema={drawn}
        formData={data}
        validator={validator}
        fields={fields}
        templates={{ ...templates }}
        experimental_defaultFormStateBehavior={FILL_NOTHING}
        onChange={({ formData }, field) => {
          // Without a field, it is the library tidying up and not a person's edit.
          if (field === undefined) return;
          setData(formData);
          onChange(withoutCleared(formData) ?? {});
        }}
      >
        <></>
      </Form>
    </Refusals>
  );
}

/** An object whose fields have all been emptied again is as if it had been left alone. */
function withoutCleared(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutCleared(item) ?? (isObject(item) ? {} : null));
  if (!isObject(value)) return value;
  const kept = mapValues(value, withoutCleared);
  const values = Object.values(kept);
  return values.length > 0 && values.every((item) => item === undefined) ? undefined : kept;
}
