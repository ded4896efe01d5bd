import type { ReactNode } from 'react';
import type { PagedQuery } from '../api/queries';
import { Loaded } from './states';

interface Props<T> {
  query: PagedQuery<T>;
  empty: ReactNode;
  children: (items: T[]) => ReactNode;
}

export function Paged<T>({ query, empty, children }: Props<T>): ReactNode {
  const { previous, next } = query;
  return (
    <>
      <Loaded query={query}>{({ items }) => (items.length > 0 ? children(items) : empty)}</Loaded>
      {(previous ?? next) && (
        <div className="pager">
          <button disabled={!previous} onClick={previous}>
            Newer
          </button>
          <button disabled={!next} onClick={next}>
            Older
          </button>
        </div>
      )}
    </>
  );
}

export function Table({ columns, children }: { columns: string[]; children: ReactNode }): ReactNode {
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
