import type { Detail } from '../../../src/model/failure';
import type { JsonObject } from '../../../src/model/json';
import type { ContentBlock, SideEffect, ToolKind } from '../../../src/model/tool';

export interface Info {
  name: string;
  os_version: string;
  auth_mode: 'none' | 'security_key' | 'jwt';
  tool_run_endpoint: boolean;
  mcp: { oauth: object | null };
  gateway: { enabled: boolean };
}

export interface Page<T> {
  items: T[];
  next_cursor?: string | null;
}

interface Listing {
  name: string;
  title?: string;
  description?: string;
  inputSchema: JsonObject;
}

interface Origin {
  source: string;
  kind: ToolKind;
  side_effect_class: SideEffect;
}

export interface ServerCard {
  tools: Listing[];
  _meta: { 'toolbooth/tools': Record<string, Origin> };
}

export type Tool = Listing & Origin;

export interface Source {
  name: string;
  state: 'starting' | 'ready' | 'down' | 'disabled';
  last_error?: string | null;
  skipped: { name: string; reason: string }[];
}

export interface RunReply {
  isError: boolean;
  error?: string;
  content: ContentBlock[];
  structuredContent: JsonObject | null;
  details?: Detail[];
  approval_id?: string;
  durationMs: number;
}

export interface GrantedTool {
  name: string;
  constraints?: unknown;
  fixed?: unknown;
  max_calls?: number | null;
  calls_used?: number | null;
  require_approval?: boolean;
}

export const TASK_STATES = ['running', 'completed', 'failed', 'cancelled', 'expired'] as const;

export interface Task {
  id: string;
  workspace_id: string;
  agent_id: string;
  user_id?: string | null;
  parent_id?: string | null;
  state: (typeof TASK_STATES)[number];
  created_at: string;
  expires_at: string;
  ended_at?: string | null;
  tools: (string | GrantedTool)[];
  max_calls?: number | null;
  max_side_effect: SideEffect;
  calls_used: number;
  metadata?: JsonObject | null;
}

export interface StartedTask extends Task {
  runtime_grant: string;
  gateway_url: string;
  mcp_url: string;
}

/** Who made a call. */
export interface Attribution {
  caller: string;
  user_id?: string | null;
  task_id?: string | null;
  workspace_id?: string | null;
  agent_id?: string | null;
}

export const APPROVAL_STATES = ['pending', 'approved', 'used', 'denied', 'expired'] as const;

export interface Approval extends Attribution {
  id: string;
  state: (typeof APPROVAL_STATES)[number];
  tool: string;
  arguments: JsonObject;
  reason?: string | null;
  decided_by?: string | null;
  created_at: string;
  expires_at: string;
}

export const DOORS = ['runner', 'gateway', 'mcp', 'agent'] as const;

export interface Call extends Attribution {
  id: string;
  call_id: string;
  created_at: string;
  door: (typeof DOORS)[number];
  tool: string;
  arguments_digest?: string | null;
  arguments?: JsonObject | null;
  outcome: string;
  replayed?: boolean;
  duration_ms?: number | null;
}

export interface Bucket {
  at: string;
  calls: number;
  failures: number;
  mean_ms?: number | null;
  max_ms?: number | null;
}

export interface Stats {
  bucket_seconds: number;
  truncated: boolean;
  buckets: Bucket[];
}
