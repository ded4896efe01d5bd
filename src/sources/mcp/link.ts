import type { Transport } from '@modelcontextprotocol/client';
import type { SourceHost } from '../../model/source.js';

/** An SDK transport that also says what went wrong with it. */
export interface Link extends Transport {
  /** Why it closed, for the operator. */
  closedBecause?: string;
  /** A message was dropped for its size. The id is that of the request it answered, if that is known. */
  onoversized?: (id: unknown) => void;
}

/** Loose, because escapes swell a result on the wire and tool lists come the same way. */
export function messageLimit({ resultBytes }: SourceHost): number {
  return 2 * resultBytes + 4 * 1024 * 1024;
}
