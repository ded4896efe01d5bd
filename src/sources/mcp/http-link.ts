import {
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type FetchLike,
} from '@modelcontextprotocol/client';
import { Agent, fetch, type RequestInit } from 'undici';
import type { McpServerConfig } from '../../config/source-schema.js';
import { own } from '../../model/json.js';
import type { SourceHost } from '../../model/source.js';
import { NotSent, Oversized } from './faults.js';
import { messageLimit, type Link } from './link.js';

// By default fetch gives up after five silent minutes. Only a call's own deadline may do that.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

/** One try, for a stream that the server made resumable. It asks for the rest and sends no call again. */
const reconnectionOptions = {
  maxRetries: 1,
  initialReconnectionDelay: 1000,
  maxReconnectionDelay: 1000,
  reconnectionDelayGrowFactor: 1,
};

/** The SDK's transports follow no redirect out of the origin, so the headers stay there. */
export function httpLink(
  type: 'http' | 'sse',
  config: McpServerConfig,
  host: SourceHost,
  credential?: string,
): Link {
  const url = new URL(config.url ?? '');
  const options = {
    requestInit: { headers: headersFor(config, credential) },
    fetch: boundedFetch(messageLimit(host), (id) => link.onoversized?.(id)),
  };
  const link: Link =
    type === 'sse'
      ? new SSEClientTransport(url, options)
      : new StreamableHTTPClientTransport(url, { ...options, reconnectionOptions });
  return link;
}

function headersFor({ headers, credentialHeader }: McpServerConfig, credential?: string): Headers {
  const all = new Headers(headers);
  if (credential === undefined) return all;
  try {
    all.set(credentialHeader ?? 'authorization', credentialHeader ? credential : `Bearer ${credential}`);
  } catch {
    // The original error quotes the value.
    throw new NotSent('The credential is not a valid header value');
  }
  return all;
}

/** Limits a body, or each event of an event stream. */
function boundedFetch(limit: number, onOversized: (id: unknown) => void): FetchLike {
  return async (url, init) => {
    const { body, status, headers } = await fetch(url, { ...(init as RequestInit), dispatcher });
    const events = headers.get('content-type')?.startsWith('text/event-stream');
    let size = 0;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        if ((size += chunk.length) > limit) {
          onOversized(typeof init?.body === 'string' ? own(JSON.parse(init.body), 'id') : undefined);
          throw new Oversized();
        }
        const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
        if (events && (bytes.includes('\n\n') || bytes.includes('\n\r\n'))) size = 0;
        controller.enqueue(chunk);
      },
    });
    return new Response((body as ReadableStream<Uint8Array> | null)?.pipeThrough(meter), {
      status,
      headers: [...headers],
    });
  };
}
