import type { Tool } from '../api/wire';

/** The tools that have every word somewhere; those that have them in the name come first. */
export function search(tools: Tool[], text: string): Tool[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const has = (haystack: string): boolean => words.every((word) => haystack.toLowerCase().includes(word));
  const found = tools.filter((tool) => has([tool.name, tool.title, tool.source, tool.description].join(' ')));
  return [...found.filter((tool) => has(tool.name)), ...found.filter((tool) => !has(tool.name))];
}
