import { Plus, Ticket } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Redirect, useLocation, useSearchParams } from 'wouter';
import { AGENTS_WORKSPACE } from '../../../src/model/task';
import { useLive } from '../api/queries';
import { path, withQuery } from '../api/request';
import { TASK_STATES, type Page } from '../api/wire';
import { Choice } from '../ui/field';
import { Empty, Loaded } from '../ui/states';
import { View } from '../ui/view';
import { TaskTable } from './task-table';

export function TasksView({ workspace }: { workspace?: string }): ReactNode {
  const [, navigate] = useLocation();
  const state = useSearchParams()[0].get('state') ?? undefined;
  const workspaces = useLive<Page<{ id: string }>>('/workspaces');
  const ids = workspaces.data?.items.map(({ id }) => id) ?? [];
  const first = ids.find((id) => id !== AGENTS_WORKSPACE) ?? ids[0];
  const show = (id: string, state?: string): void => navigate(withQuery(path`/tasks/${id}`, { state }));
  const empty = (
    <Empty Icon={Ticket} title={state ? `No ${state} tasks` : 'No tasks yet'}>
      Start a task to give an agent a grant for just the tools it needs.
    </Empty>
  );

  return (
    <View
      title="Tasks"
      lead="A task is one piece of an agent’s work. Its grant opens only the tools it names, until it ends."
      actions={
        <Link
          className="button primary"
          href={withQuery('/new-task', { workspace: workspace === AGENTS_WORKSPACE ? undefined : workspace })}
        >
          <Plus /> Start a task
        </Link>
      }
    >
      {workspace ? (
        <>
          <div className="filters">
            <Choice
              label="Workspace"
              options={[...new Set([...ids, workspace])]}
              value={workspace}
              onChange={(id) => show(id, state)}
            />
            <Choice
              label="State"
              none="Any"
              options={TASK_STATES}
              value={state}
              onChange={(to) => show(workspace, to)}
            />
          </div>
          <div className="panel">
            <TaskTable workspace={workspace} filter={{ state }} empty={empty} />
          </div>
        </>
      ) : (
        <Loaded query={workspaces}>
          {() =>
            first ? <Redirect to={path`/tasks/${first}`} replace /> : <div className="panel">{empty}</div>
          }
        </Loaded>
      )}
    </View>
  );
}
