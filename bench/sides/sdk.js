import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { announce, countWords } from './count.js';

const inputSchema = z.object({ text: z.string() });
const handler = createMcpHandler(() => {
  const mcp = new McpServer({ name: 'bench', version: '1' });
  mcp.registerTool('word_count', { inputSchema }, (args) => {
    const structuredContent = countWords(args);
    return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }], structuredContent };
  });
  return mcp;
});
const server = createServer(toNodeHandler(handler)).listen(0, '127.0.0.1', () => announce(server));
