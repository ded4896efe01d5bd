import { Ajv2020, type CodeOptions, type ErrorObject } from 'ajv/dist/2020.js';
import { RE2JS } from 're2js';
import type { Detail } from '../model/failure.js';
import { pointer, type JsonObject } from '../model/json.js';
import { mapSchema } from './dialect.js';

export type Validator = (value: unknown) => Detail[] | undefined;

const MOST_DETAILS = 20;

/** Someone else's pattern runs in linear time. One that needs backtracking is left for the upstream to check. */
const linearRegExp: CodeOptions['regExp'] = Object.assign(
  (source: string) => {
    let test = (text: string): boolean => typeof text === 'string';
    try {
      const pattern = RE2JS.compile(RE2JS.translateRegExp(source));
      test = (text) => pattern.matcher(text).find();
    } catch {
      // Every string passes.
    }
    return { test, toString: () => source };
  },
  { code: 're2js' },
);

function detailOf({ instancePath: path, keyword, params, message = 'is not valid' }: ErrorObject): Detail {
  const { missingProperty, additionalProperty, unevaluatedProperty, allowedValues } = params as {
    [key: string]: string | undefined;
  };
  const extra = additionalProperty ?? unevaluatedProperty;
  if (keyword === 'required')
    return { path: path + pointer([missingProperty ?? '']), message: 'is required' };
  if (extra !== undefined) return { path: path + pointer([extra]), message: 'is not allowed' };
  if (keyword === 'enum')
    return { path, message: `must be one of ${JSON.stringify(allowedValues).slice(0, 500)}` };
  return { path, message };
}

/** Never changes the value, and never fetches a `$ref`. `format` is an annotation, as 2020-12 has it. */
export function compileValidator(schema: JsonObject, ownCode: boolean): Validator {
  // An instance for each schema: `$id`s cannot collide, and the code goes when its tool goes.
  const validate = new Ajv2020({
    meta: false,
    validateSchema: false,
    validateFormats: false,
    strict: false,
    logger: false,
    allErrors: true,
    ownProperties: true,
    inlineRefs: false,
    multipleOfPrecision: 9,
    code: ownCode ? {} : { regExp: linearRegExp },
    // Ajv gives these three a meaning that JSON Schema does not. With `$async`, every value would pass.
  }).compile(mapSchema(schema, ({ $async, nullable, id, ...node }) => node));
  return (value) => (validate(value) ? undefined : validate.errors?.slice(0, MOST_DETAILS).map(detailOf));
}
