export default [
  {
    name: 'word_count',
    description: 'Count the words in a piece of text.',
    inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    sideEffect: 'read',
    run: ({ text }) => ({ words: text.split(/\s+/).filter(Boolean).length }),
  },
];
