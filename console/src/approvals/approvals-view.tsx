import { Inbox } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { usePaged, type PagedQuery } from '../api/queries';
import { withQuery } from '../api/request';
import { APPROVAL_STATES, type Approval } from '../api/wire';
import { Paged } from '../ui/paged';
import { Empty } from '../ui/states';
import { View } from '../ui/view';
import { ApprovalCard } from './approval-card';

export function useApprovals(state: string): PagedQuery<Approval> {
  return usePaged('/approvals', { state, limit: '50' });
}

export function ApprovalsView(): ReactNode {
  const state = useSearchParams()[0].get('state') ?? 'pending';
  return (
    <View
      narrow
      title="Approvals"
      lead="An approval covers one run of one tool, with exactly these arguments."
    >
      <nav className="tabs" aria-label="States">
        {APPROVAL_STATES.map((tab) => (
          <Link
            key={tab}
            href={withQuery('/approvals', { state: tab === 'pending' ? undefined : tab })}
            aria-current={tab === state ? 'page' : undefined}
          >
            {tab}
          </Link>
        ))}
      </nav>
      <Approvals key={state} state={state} />
    </View>
  );
}

function Approvals({ state }: { state: string }): ReactNode {
  const query = useApprovals(state);
  const [news, setNews] = useState('');
  const pending = state === 'pending';
  const empty = (
    <div className="panel">
      <Empty Icon={Inbox} title={pending ? 'Nothing is waiting for you' : `No ${state} approvals`}>
        Calls appear here as they ask. To make a tool ask, list it in <code>approvals.require</code> or tick
        “Needs approval” when you start a task.
      </Empty>
    </div>
  );
  return (
    <>
      <Paged query={query} empty={empty}>
        {(items) =>
          // Oldest first, so that a new request never slides under a finger that is about to approve.
          (pending ? items.toReversed() : items).map((approval) => (
            <ApprovalCard
              key={approval.id}
              approval={approval}
              onSettled={(outcome) => {
                setNews(outcome);
                return query.mutate();
              }}
            />
          ))
        }
      </Paged>
      <p className="hint news" role="status">
        {news}
      </p>
    </>
  );
}
