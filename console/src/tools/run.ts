import { useRef, useState } from 'react';
import { apiUrl, exchange, path } from '../api/request';
import { currentToken } from '../api/token';
import type { RunReply } from '../api/wire';

export type Run =
  | { state: 'idle' | 'running' | 'cancelled' | 'lost' }
  | { state: 'answered'; status: number; reply: RunReply };

const routeOf = (tool: string): string => path`/mcp/server/tools/${tool}/run`;
// The arguments stay text from the editor to the wire: parsing them here could round a number.
const bodyOf = (json: string): string => `{"arguments": ${json}}`;
const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** The same call for a POSIX shell. It names a variable instead of the token, as commands get shared. */
export function curlOf(tool: string, json: string): string {
  return [
    `curl ${quoted(apiUrl(routeOf(tool)))}`,
    ...(currentToken() ? ['-H "Authorization: Bearer $TOOLBOOTH_TOKEN"'] : []),
    `-H 'Content-Type: application/json'`,
    `--data-raw ${quoted(bodyOf(json))}`,
  ].join(' \\\n  ');
}

export function useRun(tool: string): { run: Run; start: (json: string) => void; cancel: () => void } {
  const [run, setRun] = useState<Run>({ state: 'idle' });
  const controller = useRef<AbortController>(null);
  return {
    run,
    cancel: () => controller.current?.abort(),
    start: (json) => {
      const { signal } = (controller.current = new AbortController());
      setRun({ state: 'running' });
      exchange<RunReply>(routeOf(tool), { body: bodyOf(json), signal }).then(
        (answer) =>
          setRun(Array.isArray(answer.reply.content) ? { state: 'answered', ...answer } : { state: 'lost' }),
        () => setRun({ state: signal.aborted ? 'cancelled' : 'lost' }),
      );
    },
  };
}
