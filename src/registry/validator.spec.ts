import { compileValidator } from './validator.js';

const pattern = '^(?!admin)';

it.each([
  [{ pattern }, 'admin'],
  [{ not: { pattern } }, 'admin'],
  [{ oneOf: [{ pattern }, { const: 'admin' }] }, 'admin'],
  [{ patternProperties: { [pattern]: { type: 'number' } } }, { admin: 'text' }],
])("leaves an upstream's backtracking pattern in %j for it to check", (schema, value) => {
  expect(compileValidator(schema, false)(value)).toBeUndefined();
});

it('still checks what stands beside such a pattern', () => {
  const details = compileValidator({ pattern, maxLength: 2 }, false)('guest');
  expect(details).toEqual([{ path: '', message: 'must NOT have more than 2 characters' }]);
});
