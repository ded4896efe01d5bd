import { Activity } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { FAILURE_CODES } from '../../../src/model/failure';
import { useLive } from '../api/queries';
import { withQuery } from '../api/request';
import { DOORS, type Stats } from '../api/wire';
import { Choice, Field } from '../ui/field';
import { Empty } from '../ui/states';
import { Panel, View } from '../ui/view';
import { CallTable } from './call-table';
import { Charts } from './charts';

const FILTERS = ['tool', 'task_id', 'outcome', 'door'];
const OUTCOMES = ['ok', 'running', ...FAILURE_CODES.toSorted()];
const RANGES = { 900: 'Last 15 minutes', 3600: 'Last hour', 86400: 'Last 24 hours', 604800: 'Last 7 days' };

export function CallsView(): ReactNode {
  const [params, setParams] = useSearchParams();
  const filter = Object.fromEntries(FILTERS.map((name) => [name, params.get(name) ?? undefined]));
  const filtered = Object.values(filter).some(Boolean);
  const seconds = params.get('seconds') ?? '3600';
  const stats = useLive<Stats>(withQuery('/calls/stats', { ...filter, seconds }), 10);

  function set(name: string, value: string): void {
    if (value === (params.get(name) ?? '')) return;
    const changed = new URLSearchParams(params);
    if (value) changed.set(name, value);
    else changed.delete(name);
    setParams(changed);
  }

  // The server matches whole names, so half of one is not worth a request.
  const typed = (label: string, name: string, placeholder: string): ReactNode => (
    <Field label={label}>
      <input
        key={filter[name]}
        defaultValue={filter[name]}
        placeholder={placeholder}
        onBlur={(event) => set(name, event.target.value.trim())}
        onKeyDown={(event) => event.key === 'Enter' && set(name, event.currentTarget.value.trim())}
      />
    </Field>
  );

  return (
    <View title="Calls" lead="Every call at every door, whether it ran or was refused.">
      <div className="filters">
        {typed('Tool', 'tool', 'Exact name')}
        {typed('Task', 'task_id', 'task_…')}
        <Choice
          label="Outcome"
          none="Any"
          options={OUTCOMES}
          value={filter.outcome}
          onChange={(to) => set('outcome', to)}
        />
        <Choice
          label="Door"
          none="Any"
          options={DOORS}
          value={filter.door}
          onChange={(to) => set('door', to)}
        />
        {filtered && (
          <Link className="button quiet" href="/calls">
            Clear filters
          </Link>
        )}
        <span className="spacer" />
        <Choice label="Charts show" options={RANGES} value={seconds} onChange={(to) => set('seconds', to)} />
      </div>
      {/* The log below reports the same lost connection or missing scope, and once is enough. */}
      <Charts stats={stats.data} failed={stats.error !== undefined} />
      <Panel title="Log">
        <CallTable
          filter={{ ...filter, limit: '50' }}
          empty={
            <Empty Icon={Activity} title={filtered ? 'No call matches these filters' : 'No calls yet'}>
              {filtered ? (
                'Loosen or clear them.'
              ) : (
                <Link href="/tools">Run a tool, and it shows up here.</Link>
              )}
            </Empty>
          }
        />
      </Panel>
    </View>
  );
}
