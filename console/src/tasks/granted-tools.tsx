import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { path } from '../api/request';
import type { GrantedTool, Task } from '../api/wire';
import { Table } from '../ui/paged';
import { Facts, Panel } from '../ui/view';
import { usage } from './task-table';

export function GrantedTools({ tools }: Pick<Task, 'tools'>): ReactNode {
  const granted = tools.map((tool): GrantedTool => (typeof tool === 'string' ? { name: tool } : tool));
  const code = (value: unknown): ReactNode => Boolean(value) && <code>{JSON.stringify(value)}</code>;
  return (
    <Panel title="Granted tools">
      <div className="scrolling">
        <Table columns={['Tool', 'Its own limits']}>
          {granted.map((tool, index) => (
            <tr key={index}>
              <td className="mono">
                <Link href={path`/tools/${tool.name}`}>{tool.name}</Link>
              </td>
              <td className="wrap">
                {Object.keys(tool).length === 1 && <span className="hint">None</span>}
                <Facts
                  facts={{
                    'Calls made':
                      typeof tool.max_calls === 'number' && usage(tool.calls_used ?? 0, tool.max_calls),
                    Approval: tool.require_approval && 'For each call',
                    Constraints: code(tool.constraints),
                    Fixed: code(tool.fixed),
                  }}
                />
              </td>
            </tr>
          ))}
        </Table>
      </div>
    </Panel>
  );
}
