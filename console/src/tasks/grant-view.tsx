import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { path } from '../api/request';
import type { StartedTask } from '../api/wire';
import { Code, CopyButton, Json } from '../ui/code';
import { Notice } from '../ui/states';
import { Panel, View } from '../ui/view';

export function GrantView({ task }: { task: StartedTask }): ReactNode {
  const headers = { Authorization: `Bearer ${task.runtime_grant}` };
  const snippet = { mcpServers: { toolbooth: { type: 'http', url: task.mcp_url, headers } } };
  return (
    <View
      narrow
      title="Task started"
      lead={`Hand this grant to ${task.agent_id}.`}
      actions={
        <Link className="button primary" href={path`/tasks/${task.workspace_id}/${task.id}`}>
          Open the task
        </Link>
      }
    >
      <Notice tone="warn" title="Copy the grant now">
        It is shown only this once. If you lose it, end the task and start another.
      </Notice>
      <Panel title="Grant" aside={<CopyButton label="Copy grant" text={task.runtime_grant} />}>
        <Code>{task.runtime_grant}</Code>
      </Panel>
      <Panel
        title="For an MCP client"
        aside={<CopyButton label="Copy snippet" text={JSON.stringify(snippet, null, 2)} />}
      >
        <Json value={snippet} />
      </Panel>
      <Panel title="For plain JSON-RPC" aside={<CopyButton label="Copy URL" text={task.gateway_url} />}>
        <Code>{task.gateway_url}</Code>
      </Panel>
    </View>
  );
}
