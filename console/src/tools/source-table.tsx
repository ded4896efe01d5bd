import type { ReactNode } from 'react';
import type { Source, Tool } from '../api/wire';
import { StateBadge } from '../ui/badge';
import { Table } from '../ui/paged';
import { Panel } from '../ui/view';
import { groupsOf } from './groups';

export function SourceTable({ tools, sources }: { tools: Tool[]; sources: Source[] }): ReactNode {
  return (
    <Panel title="Sources">
      <Table columns={['Source', 'Health', 'Tools', 'Notes']}>
        {groupsOf(tools, sources).map(({ name, tools, health }) => (
          <tr key={name}>
            <td className="mono">{name}</td>
            <td>{health ? <StateBadge state={health.state} /> : '–'}</td>
            <td>{tools.length.toLocaleString()}</td>
            <td className="wrap">
              {health?.last_error && <p className="problem">{health.last_error}</p>}
              {health?.skipped[0] && (
                <details>
                  <summary>{health.skipped.length} skipped</summary>
                  {health.skipped.map((skipped, index) => (
                    <p key={index}>
                      <code>{skipped.name}</code> {skipped.reason}
                    </p>
                  ))}
                </details>
              )}
            </td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
