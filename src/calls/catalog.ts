import { Injectable } from '@nestjs/common';
import type { Caller } from '../model/caller.js';
import { Failure } from '../model/failure.js';
import type { JsonObject } from '../model/json.js';
import { grantedNames, type Task } from '../model/task.js';
import { ToolRegistry } from '../registry/tool-registry.js';
import type { Tool } from '../registry/tool.js';
import { Allowance } from '../tasks/allowance.js';

export interface Listed {
  tool: Tool;
  /** As this caller should see it. */
  inputSchema: JsonObject;
}

/** The registry as one caller sees it. */
@Injectable()
export class Catalog {
  private readonly allowances = new WeakMap<Task, WeakMap<Tool, Allowance | undefined>>();

  constructor(private readonly registry: ToolRegistry) {}

  /** A tool outside the caller's grant reads like one that does not exist. */
  find({ task }: Caller, name: string): { tool: Tool; allowance?: Allowance } {
    const tool = this.registry.find(name);
    const allowance = tool && task && this.allowanceOf(task, tool);
    if (!tool || (task && !allowance))
      throw new Failure('tool_not_found', `Unknown tool: ${name.slice(0, 128)}`);
    return { tool, allowance };
  }

  list(caller: Caller): Listed[] {
    const { task } = caller;
    const tools = task
      ? [...new Set(grantedNames(task))].flatMap((name) => this.registry.find(name) ?? [])
      : this.registry.list();
    return tools.flatMap((tool) => {
      if (tool.missingScopes(caller).length > 0) return [];
      const inputSchema = task ? Allowance.of(task, tool)?.schema() : tool.offered.inputSchema;
      return inputSchema ? [{ tool, inputSchema }] : [];
    });
  }

  private allowanceOf(task: Task, tool: Tool): Allowance | undefined {
    let byTool = this.allowances.get(task);
    if (!byTool) this.allowances.set(task, (byTool = new WeakMap()));
    if (!byTool.has(tool)) byTool.set(tool, Allowance.of(task, tool));
    return byTool.get(tool);
  }
}
