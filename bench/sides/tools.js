import { countWords, inputSchema } from './count.js';

const tool = (name, sideEffect) => ({
  name,
  description: 'Count words.',
  inputSchema,
  sideEffect,
  run: countWords,
});
const others = Array.from({ length: Number(process.env.OTHER_TOOLS ?? 0) }, (_, n) =>
  tool(`other_${n}`, 'read'),
);

export default [tool('word_count', 'read'), tool('word_count_write', 'write'), ...others];
