export const countWords = ({ text }) => ({ words: text.split(/\s+/).filter(Boolean).length });

export const inputSchema = { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] };

export const announce = (server) => console.log(`listening on http://127.0.0.1:${server.address().port}`);
