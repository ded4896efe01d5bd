import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { usePaged } from '../api/queries';
import { path } from '../api/request';
import type { Task } from '../api/wire';
import { StateBadge } from '../ui/badge';
import { Paged, Table } from '../ui/paged';
import { Time, TimeLeft } from '../ui/time';

interface Props {
  workspace: string;
  filter: { state?: string; parent_id?: string };
  empty: ReactNode;
}

export function TaskTable({ workspace, filter, empty }: Props): ReactNode {
  const query = usePaged<Task>(path`/workspaces/${workspace}/agent-runtime-tasks`, {
    ...filter,
    limit: '25',
  });
  return (
    <Paged query={query} empty={empty}>
      {(tasks) => (
        <Table columns={['Agent', 'Task', 'State', 'User', 'Calls made', 'Time left', 'Started']}>
          {tasks.map((task) => (
            <tr key={task.id}>
              <td>
                <Link href={path`/tasks/${workspace}/${task.id}`}>{task.agent_id}</Link>
                {task.parent_id && !filter.parent_id && <span className="hint"> subtask</span>}
              </td>
              <td className="mono hint">{task.id}</td>
              <td>
                <StateBadge state={task.state} />
              </td>
              <td>{task.user_id ?? '–'}</td>
              <td>{usage(task.calls_used, task.max_calls)}</td>
              <td>{task.state === 'running' ? <TimeLeft until={task.expires_at} /> : '–'}</td>
              <td>
                <Time at={task.created_at} />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Paged>
  );
}

export function usage(used: number, most?: number | null): string {
  return typeof most === 'number' ? `${used} of ${most}` : String(used);
}
