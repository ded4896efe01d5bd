import { useState, type ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { useAction } from '../api/action';
import { useInfo, useTools } from '../api/queries';
import { path, request } from '../api/request';
import type { GrantedTool, StartedTask } from '../api/wire';
import { Field } from '../ui/field';
import { Loaded, Notice, Problem } from '../ui/states';
import { Panel, View } from '../ui/view';
import { GrantView } from './grant-view';
import { ToolPicker } from './tool-picker';

const LABEL = {
  required: true,
  pattern: '[A-Za-z0-9][A-Za-z0-9._\\-]{0,127}',
  title: 'Letters, digits, dots, dashes and underscores, starting with a letter or digit.',
};

export function NewTaskView(): ReactNode {
  const info = useInfo();
  const [params] = useSearchParams();
  const tools = useTools();
  const [picked, setPicked] = useState<GrantedTool[]>(params.getAll('tool').map((name) => ({ name })));
  // The grant lives in this state alone: not in the URL, the history or any storage.
  const [started, setStarted] = useState<StartedTask>();
  const { busy, error, perform } = useAction();
  if (started) return <GrantView task={started} />;

  async function start(form: FormData): Promise<void> {
    const text = (name: string): string => form.get(name) as string;
    const task = await request<StartedTask>(path`/workspaces/${text('workspace')}/agent-runtime-tasks`, {
      agent_id: text('agent'),
      user_id: text('user') || undefined,
      ttl_seconds: Number(text('minutes')) * 60,
      max_calls: text('calls') ? Number(text('calls')) : undefined,
      max_side_effect: text('effect'),
      tools: picked,
    });
    setStarted(task);
  }

  return (
    <View title="Start a task" lead="Pick what the agent may use, and for how long. You get its grant next.">
      {info.auth_mode === 'none' && !info.mcp.oauth && (
        <Notice tone="warn" title="This server has no auth, so a grant confines nobody">
          Every tool is open at the other doors. Set <code>auth.securityKey</code> to close them.
        </Notice>
      )}
      {!info.gateway.enabled && (
        <Notice tone="warn" title="The gateway is switched off">
          Set <code>gateway.enabled</code> before you hand out a grant.
        </Notice>
      )}
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          perform(() => start(form));
        }}
      >
        <Panel title="Who, and how much">
          <div className="panel-body grid">
            <Field label="Workspace" hint="Any label, such as a team or customer.">
              <input name="workspace" defaultValue={params.get('workspace') ?? 'default'} {...LABEL} />
            </Field>
            <Field label="Agent" hint="Any label. The log shows it with each call.">
              <input name="agent" autoFocus {...LABEL} />
            </Field>
            <Field label="User" hint="Optional. Whom the agent acts for.">
              <input name="user" />
            </Field>
            <Field label="Minutes to live">
              <input name="minutes" type="number" min={1} defaultValue={15} required />
            </Field>
            <Field label="Call budget">
              <input
                name="calls"
                type="number"
                min={1}
                max={Number.MAX_SAFE_INTEGER}
                placeholder="No limit"
              />
            </Field>
            <Field label="Side effects">
              <select name="effect" defaultValue="external_effect">
                <option value="read">Read only</option>
                <option value="write">Read and write</option>
                <option value="external_effect">Read, write and external</option>
              </select>
            </Field>
          </div>
        </Panel>
        <Loaded query={tools}>
          {(all) => <ToolPicker tools={all} picked={picked} onChange={setPicked} />}
        </Loaded>
        <Problem error={error} />
        <div className="row end">
          <button className="primary" disabled={busy || picked.length === 0}>
            Start task
          </button>
        </div>
      </form>
    </View>
  );
}
