import type { Caller } from './caller.js';
import type { JsonObject } from './json.js';

/** Mildest first. */
export const SIDE_EFFECTS = ['read', 'write', 'external_effect'] as const;
export type SideEffect = (typeof SIDE_EFFECTS)[number];
export type ToolKind = 'function' | 'mcp' | 'http_api';

/** An MCP content block: text, image, audio, resource or resource_link. */
export interface ContentBlock {
  type: string;
  [key: string]: unknown;
}

export interface ToolOutput {
  content: ContentBlock[];
  structuredContent?: JsonObject;
  /** The tool ran and reports a failure that the caller should read. */
  isError?: boolean;
  metadata?: JsonObject;
  artifacts?: unknown[];
}

export interface TaskInfo {
  id: string;
  workspaceId: string;
  agentId: string;
}

export interface ToolContext {
  /** Aborted at the deadline, and when the caller goes away. */
  readonly signal: AbortSignal;
  readonly callId: string;
  readonly userId?: string;
  readonly task?: TaskInfo;
  /** The value of the credential that the tool names. */
  readonly credential?: string;
  readonly progress: (progress: number, total?: number, message?: string) => void;
}

/** What a source is told about a call, beyond what a user's tool sees. */
export interface Dispatch {
  readonly caller: Caller;
  readonly timeoutMs: number;
  readonly wantsProgress: boolean;
  /** `traceparent` and its companions, when tracing is on. */
  readonly trace?: Record<string, string>;
  /** Like listening to `context.signal`, without the cost of making one. */
  readonly onCancel: (listener: (reason: Error) => void) => void;
}

/** A tool as its source offers it. Schemas are valid JSON Schema 2020-12, and are not read until needed. */
export interface SourceTool {
  /** The source's own name for it. */
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  readonly inputSchema: JsonObject;
  readonly outputSchema?: JsonObject;
  readonly annotations?: JsonObject;
  readonly icons?: unknown[];
  readonly _meta?: JsonObject;
  readonly sideEffect: SideEffect;
  readonly scopes?: readonly string[];
  /** An argument that holds an id: `resource:<id>:action` then stands in for `resource:action`. */
  readonly scopedBy?: string;
  readonly credential?: string;
  readonly timeoutSeconds?: number;
  /** Checks beyond `inputSchema`. Gives the arguments to run with, or throws `invalid_arguments`. */
  readonly refine?: (args: JsonObject) => JsonObject | Promise<JsonObject>;
  /**
   * A thrown Failure reaches the caller, so its code must be true about whether the tool ran. Anything
   * else that is thrown is `tool_crashed`.
   */
  readonly run: (args: JsonObject, context: ToolContext, dispatch: Dispatch) => Promise<ToolOutput>;
}

export function textBlock(text: string): ContentBlock {
  return { type: 'text', text };
}

export function textOf(content: readonly ContentBlock[]): string {
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}

/** An object is the structured result; any other JSON value is wrapped as `{result}`. */
export function outputOf(value: unknown): ToolOutput {
  const json = JSON.stringify(value) ?? 'null';
  const plain: unknown = JSON.parse(json);
  if (json.startsWith('{')) return { content: [textBlock(json)], structuredContent: plain as JsonObject };
  const text = typeof plain === 'string' ? plain : `{"result":${json}}`;
  return { content: [textBlock(text)], structuredContent: { result: plain } };
}
