import { createContext, use, useMemo, useState } from 'react';
import useSWR from 'swr';
import { request, withQuery, type ApiError } from './request';
import type { Info, Page, ServerCard, Tool } from './wire';

export interface Query<T> {
  data?: T;
  error?: ApiError;
  mutate: () => Promise<unknown>;
}

export interface PagedQuery<T> extends Query<Page<T>> {
  previous?: () => void;
  next?: () => void;
}

export const InfoContext = createContext<Info | undefined>(undefined);

export function useInfo(): Info {
  return use(InfoContext) as Info;
}

/** Reads a route, and again every few seconds while the tab is visible. */
export function useLive<T>(route: string, seconds = 3): Query<T> {
  const { data, error, mutate } = useSWR<T, ApiError>(route, request, {
    refreshInterval: seconds * 1000,
    dedupingInterval: 500,
    // A steady pace instead of a back-off, so that the page recovers as soon as the server does.
    onErrorRetry: ({ status }, _route, _config, retry, options) => {
      if (status === 0 || status === 429 || status >= 500) setTimeout(() => void retry(options), 3000);
    },
  });
  return { data, error, mutate };
}

export function usePaged<T>(route: string, filter: Record<string, string | undefined>): PagedQuery<T> {
  const first = withQuery(route, filter);
  const [trail, setTrail] = useState({ first, cursors: [] as string[] });
  if (trail.first !== first) setTrail({ first, cursors: [] });
  const { cursors } = trail;
  const query = useLive<Page<T>>(withQuery(route, { ...filter, cursor: cursors.at(-1) }));
  const cursor = query.data?.next_cursor;
  return {
    ...query,
    previous: cursors.length > 0 ? () => setTrail({ first, cursors: cursors.slice(0, -1) }) : undefined,
    next: cursor ? () => setTrail({ first, cursors: [...cursors, cursor] }) : undefined,
  };
}

export function useTools(): Query<Tool[]> {
  const { data: card, ...query } = useLive<ServerCard>('/mcp/server-card', 10);
  const data = useMemo(
    () => card?.tools.map((tool) => ({ ...tool, ...card._meta['toolbooth/tools'][tool.name] }) as Tool),
    [card],
  );
  return { ...query, data };
}
