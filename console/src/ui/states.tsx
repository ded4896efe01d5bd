import { CircleAlert, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Query } from '../api/queries';
import type { ApiError } from '../api/request';
import { setToken } from '../api/token';

interface Message {
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Notice({ tone, title, children, action }: Message & { tone: 'bad' | 'warn' }): ReactNode {
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <CircleAlert />
      <div>
        <strong>{title}</strong>
        <p>{children}</p>
      </div>
      {action}
    </div>
  );
}

export function Empty({ Icon, title, children, action }: Message & { Icon?: LucideIcon }): ReactNode {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <strong>{title}</strong>
      <p>{children}</p>
      {action}
    </div>
  );
}

export function Loading({ children = 'Loading…' }: { children?: ReactNode }): ReactNode {
  return (
    <div className="empty loading" role="status">
      <LoaderCircle />
      <p>{children}</p>
    </div>
  );
}

/** What went wrong, and what to do about it. */
export function Problem({ error }: { error?: ApiError }): ReactNode {
  if (!error) return null;
  const signIn = (
    <button type="button" onClick={() => setToken(null)}>
      Sign in again
    </button>
  );
  const known: Record<number, Message> = {
    0: {
      title: 'Toolbooth is not answering',
      children: 'Check that the server is running and can be reached. This page catches up when it is back.',
    },
    401: {
      title: 'Your key or token is not accepted here',
      children: 'It may have expired or been replaced. Sign in with a current one.',
      action: signIn,
    },
    403: {
      title: 'You do not have access to this',
      children: `${error.message.replace(/\.$/, '')}. Sign in with a token that allows it, or with the security key.`,
      action: signIn,
    },
  };
  return <Notice tone="bad" {...(known[error.status] ?? { title: error.message })} />;
}

/** Draws a query's data, which stays in view under the problem if a refresh fails. */
export function Loaded<T>(props: { query: Query<T>; children: (data: T) => ReactNode }): ReactNode {
  const { data, error } = props.query;
  return (
    <>
      <Problem error={error} />
      {data === undefined ? !error && <Loading /> : props.children(data)}
    </>
  );
}
