import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { usePaged } from '../api/queries';
import type { Call } from '../api/wire';
import { StateBadge } from '../ui/badge';
import { Caller } from '../ui/caller';
import { Json } from '../ui/code';
import { Paged, Table } from '../ui/paged';
import { latency, Time } from '../ui/time';
import { Facts } from '../ui/view';

const COLUMNS = ['Time', 'Tool', 'Outcome', 'Caller', 'Door', 'Duration'];

export function CallTable(props: {
  filter: Record<string, string | undefined>;
  empty: ReactNode;
}): ReactNode {
  return (
    <Paged query={usePaged<Call>('/calls', props.filter)} empty={props.empty}>
      {(calls) => (
        <Table columns={COLUMNS}>
          {calls.map((call) => (
            <CallRow key={call.id} call={call} />
          ))}
        </Table>
      )}
    </Paged>
  );
}

function CallRow({ call }: { call: Call }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <tr>
        <td>
          <button className="unfold" aria-expanded={open} onClick={() => setOpen(!open)}>
            <ChevronRight />
            <Time at={call.created_at} />
          </button>
        </td>
        <td className="mono">{call.tool}</td>
        <td>
          <StateBadge state={call.outcome} /> {call.replayed && <span className="badge plain">replayed</span>}
        </td>
        <td>
          <Caller {...call} />
        </td>
        <td>{call.door}</td>
        <td>{typeof call.duration_ms === 'number' ? latency(call.duration_ms) : '–'}</td>
      </tr>
      {open && (
        <tr className="unfolded">
          <td className="wrap" colSpan={COLUMNS.length}>
            <Facts
              facts={{
                'Call id': <code>{call.call_id}</code>,
                Task: call.task_id && <code>{call.task_id}</code>,
                Digest: call.arguments_digest && <code>{call.arguments_digest}</code>,
                Arguments: call.arguments ? (
                  <Json value={call.arguments} />
                ) : (
                  <>
                    Not kept. Set <code>calls.storeArguments</code> to keep them.
                  </>
                ),
              }}
            />
          </td>
        </tr>
      )}
    </>
  );
}
