import type { Source, Tool } from '../api/wire';

export interface Group {
  name: string;
  tools: Tool[];
  health?: Source;
}

/** Tools by source, followed by the sources that have none. */
export function groupsOf(tools: Tool[], sources: Source[]): Group[] {
  const bySource = Map.groupBy(tools, (tool) => tool.source);
  return [...new Set([...bySource.keys(), ...sources.map((source) => source.name)])].map((name) => ({
    name,
    tools: bySource.get(name) ?? [],
    health: sources.find((source) => source.name === name),
  }));
}
