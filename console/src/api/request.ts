import { currentToken } from './token';

/** A status of 0 means that Toolbooth did not answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

interface Sending {
  body?: string;
  signal?: AbortSignal;
  token?: string | null;
}

/** The page's <base> is `<basePath>/console/`, so the API is one level up. */
export function apiUrl(path: string): string {
  return new URL(`..${path}`, document.baseURI).href;
}

/** A template tag that keeps each value inside its own path segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function withQuery(base: string, query: Record<string, string | null | undefined>): string {
  const set = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return set.length > 0 ? `${base}?${new URLSearchParams(set).toString()}` : base;
}

export async function exchange<T>(
  route: string,
  { body, signal, token = currentToken() }: Sending = {},
): Promise<{ status: number; reply: T }> {
  const headers = new Headers();
  if (token) headers.set('Authorization', `Bearer ${token}`);
  if (body) headers.set('Content-Type', 'application/json');
  try {
    const method = body ? 'POST' : 'GET';
    const response = await fetch(apiUrl(route), { method, headers, body, signal, cache: 'no-cache' });
    return { status: response.status, reply: (await response.json()) as T };
  } catch {
    // A reply that is not JSON came from a proxy, which is the same news as no reply.
    throw new ApiError(0, 'Toolbooth did not answer.');
  }
}

export async function request<T>(route: string, body?: object): Promise<T> {
  const { status, reply } = await exchange<T & { message?: string }>(route, { body: JSON.stringify(body) });
  if (status >= 400) throw new ApiError(status, reply.message ?? `The server answered ${status}.`);
  return reply;
}
