import { Check } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useAction } from '../api/action';
import { path, request, type ApiError } from '../api/request';
import type { Approval } from '../api/wire';
import { StateBadge } from '../ui/badge';
import { Caller } from '../ui/caller';
import { Json } from '../ui/code';
import { Problem } from '../ui/states';
import { Time, TimeLeft } from '../ui/time';
import { Facts } from '../ui/view';

interface Props {
  approval: Approval;
  onSettled: (outcome: string) => Promise<unknown>;
}

export function ApprovalCard({ approval, onSettled }: Props): ReactNode {
  const pending = approval.state === 'pending';
  return (
    <article className="panel approval" aria-label={approval.tool}>
      <div className="panel-head">
        <h2 className="mono">{approval.tool}</h2>
        <StateBadge state={approval.state} />
      </div>
      <div className="panel-body stack">
        <Facts
          facts={{
            'Asked by': <Caller {...approval} />,
            'Asked at': <Time at={approval.created_at} />,
            'Lapses in': pending && <TimeLeft until={approval.expires_at} />,
            'Decided by': approval.decided_by && <Caller caller={approval.decided_by} />,
            Reason: approval.reason,
          }}
        />
        <Json value={approval.arguments} />
      </div>
      {pending && <Decision approval={approval} onSettled={onSettled} />}
    </article>
  );
}

function Decision({ approval: { id, tool }, onSettled }: Props): ReactNode {
  const [reason, setReason] = useState('');
  const { busy, error, perform } = useAction();

  async function decide(approved: boolean): Promise<void> {
    const outcome = await request(path`/approvals/${id}/decision`, {
      approved,
      reason: reason.trim() || undefined,
    }).then(
      () => `You ${approved ? 'approved' : 'denied'} ${tool}.`,
      (refusal: ApiError) => {
        if (refusal.status !== 409) throw refusal;
        return `Your decision on ${tool} was not recorded: it had already been decided, or had lapsed.`;
      },
    );
    await onSettled(outcome);
  }

  // The second half of a double click would land on the next request, which has moved up into this place.
  const button = (approved: boolean): object => ({
    disabled: busy,
    onClick: ({ detail }: { detail: number }) => detail < 2 && perform(() => decide(approved)),
  });
  return (
    <>
      <Problem error={error} />
      <div className="panel-foot decision">
        <input
          aria-label="Reason"
          placeholder="Reason (optional)"
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
        <button {...button(false)}>Deny</button>
        <button className="primary" {...button(true)}>
          <Check /> Approve
        </button>
      </div>
    </>
  );
}
