import { Ajv2020, type CodeOptions, type ErrorObject } from 'ajv/dist/2020.js';
import type { Detail } from '../model/failure.js';
import { pointer, type JsonObject } from '../model/json.js';
import { mapSchema } from './dialect.js';
import { linearPattern } from './linear-pattern.js';

export type Validator = (value: unknown) => Detail[] | undefined;

const MOST_DETAILS = 20;

/** Patterns that run in linear time. `guess` answers for one that needs backtracking. */
function linearRegExp(guess: () => boolean): CodeOptions['regExp'] {
  const compile = (source: string): { test: (text: string) => boolean; toString: () => string } => {
    try {
      const pattern = linearPattern(source);
      return { test: (text) => pattern.matcher(text).find(), toString: () => source };
    } catch {
      return { test: guess, toString: () => source };
    }
  };
  return Object.assign(compile, { code: 're2js' });
}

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
  let [matches, guessed] = [true, false];
  const regExp = linearRegExp(() => {
    guessed = true;
    return matches;
  });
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
    code: ownCode ? {} : { regExp },
    // Ajv gives these three a meaning that JSON Schema does not. With `$async`, every value would pass.
  }).compile(mapSchema(schema, ({ $async, nullable, id, ...node }) => node));
  return (value) => {
    [matches, guessed] = [true, false];
    if (validate(value)) return undefined;
    const details = validate.errors?.slice(0, MOST_DETAILS).map(detailOf);
    // Such a pattern is left for the upstream to check, and under `not` it is a mismatch that lets a value pass.
    matches = false;
    return guessed && validate(value) ? undefined : details;
  };
}
