import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { AGENTS_WORKSPACE } from '../../../src/model/task';
import { useLive } from '../api/queries';
import { path, withQuery } from '../api/request';
import type { Task } from '../api/wire';
import { CallTable } from '../calls/call-table';
import { EffectBadge, StateBadge } from '../ui/badge';
import { Json } from '../ui/code';
import { Loaded } from '../ui/states';
import { span, Time, useNow } from '../ui/time';
import { Facts, Panel, View } from '../ui/view';
import { GrantedTools } from './granted-tools';
import { TaskControls } from './task-controls';
import { TaskTable } from './task-table';

export function TaskView({ workspace, id }: { workspace: string; id: string }): ReactNode {
  const route = path`/workspaces/${workspace}/agent-runtime-tasks/${id}`;
  const query = useLive<Task>(route);
  const open = query.data?.state === 'running' && workspace !== AGENTS_WORKSPACE;
  return (
    <View
      title={query.data?.agent_id ?? 'Task'}
      badge={query.data && <StateBadge state={query.data.state} />}
      lead={
        <>
          <Link href={path`/tasks/${workspace}`}>{workspace}</Link> / <span className="mono">{id}</span>
        </>
      }
      actions={open && <TaskControls route={route} onChange={query.mutate} />}
    >
      <Loaded query={query}>
        {(task) => (
          <>
            <Summary task={task} />
            <GrantedTools tools={task.tools} />
            <Panel title="Subtasks">
              <TaskTable
                workspace={workspace}
                filter={{ parent_id: id }}
                empty={<p className="panel-body hint">This task has not handed on a narrower grant.</p>}
              />
            </Panel>
            <Panel
              title="Calls"
              aside={<Link href={withQuery('/calls', { task_id: id })}>Open in the log</Link>}
            >
              <CallTable
                filter={{ task_id: id, limit: '10' }}
                empty={<p className="panel-body hint">Calls made with this task’s grant appear here.</p>}
              />
            </Panel>
            {Object.keys(task.metadata ?? {}).length > 0 && (
              <details>
                <summary>Metadata</summary>
                <Json value={task.metadata} />
              </details>
            )}
          </>
        )}
      </Loaded>
    </View>
  );
}

function Summary({ task }: { task: Task }): ReactNode {
  const now = useNow();
  const end = Date.parse(task.expires_at);
  const running = task.state === 'running';
  const budget = task.max_calls ?? undefined;
  return (
    <div className="tiles">
      <div className="tile">
        <h2>{running ? 'Time left' : 'Ended'}</h2>
        <strong>{running ? span(end - now) : <Time at={task.ended_at ?? task.expires_at} />}</strong>
        {running ? (
          <progress aria-label="Time left" value={end - now} max={end - Date.parse(task.created_at)} />
        ) : (
          <p className="hint">Its grant no longer works.</p>
        )}
      </div>
      <div className="tile">
        <h2>{budget === undefined ? 'Calls made' : 'Calls left'}</h2>
        <strong>{budget === undefined ? task.calls_used : `${budget - task.calls_used} of ${budget}`}</strong>
        {budget === undefined ? (
          <p className="hint">This task sets no budget.</p>
        ) : (
          <progress aria-label="Calls left" value={budget - task.calls_used} max={budget} />
        )}
      </div>
      <div className="tile">
        <Facts
          facts={{
            Started: <Time at={task.created_at} />,
            User: task.user_id,
            'Effects up to': <EffectBadge effect={task.max_side_effect} />,
            Parent: task.parent_id && (
              <Link href={path`/tasks/${task.workspace_id}/${task.parent_id}`}>{task.parent_id}</Link>
            ),
          }}
        />
      </div>
    </div>
  );
}
