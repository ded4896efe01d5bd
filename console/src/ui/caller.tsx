import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { path } from '../api/request';
import type { Attribution } from '../api/wire';

export function Caller({ caller, task_id, workspace_id, agent_id, user_id }: Attribution): ReactNode {
  if (task_id && workspace_id) {
    return (
      <>
        <Link href={path`/tasks/${workspace_id}/${task_id}`}>{agent_id}</Link> in {workspace_id}
        {user_id && `, for ${user_id}`}
      </>
    );
  }
  if (caller === 'key') return 'Security key';
  if (caller === 'anonymous') return 'Anonymous';
  return caller.replace(/^token:([^#]*)#(.*)$/s, (_all, issuer: string, subject: string) =>
    issuer ? `${subject} (${issuer})` : subject,
  );
}
