import { useEffect, useRef, type ReactNode } from 'react';
import { Link } from 'wouter';
import { isObject } from '../../../src/model/json';
import type { ContentBlock } from '../../../src/model/tool';
import { ApiError } from '../api/request';
import type { RunReply } from '../api/wire';
import { StateBadge } from '../ui/badge';
import { Code, CopyButton, Json } from '../ui/code';
import { Empty, Loading, Notice, Problem } from '../ui/states';
import { latency } from '../ui/time';
import { Panel } from '../ui/view';
import type { Run } from './run';

export function Result({ run }: { run: Run }): ReactNode {
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (run.state !== 'answered') return;
    const refused = document.querySelector('.argument .problem')?.closest('.argument');
    (refused ?? body.current?.parentElement)?.scrollIntoView({ block: 'nearest' });
  }, [run]);

  return (
    <Panel
      title="Result"
      aside={
        <div className="row result-status">
          <div className="row" role="status">
            {run.state === 'answered' && (
              <>
                <StateBadge state={run.reply.error ?? (run.reply.isError ? 'tool_error' : 'ok')} />
                <span className="hint">HTTP {run.status}</span>
                <span className="hint">{latency(run.reply.durationMs)}</span>
              </>
            )}
          </div>
          {run.state === 'answered' && (
            <CopyButton label="Copy reply" text={JSON.stringify(run.reply, null, 2)} />
          )}
        </div>
      }
    >
      <div className="panel-body stack" ref={body}>
        {run.state === 'idle' && (
          <Empty title="Nothing has run yet">Fill in the arguments and press Run.</Empty>
        )}
        {run.state === 'running' && (
          <Loading>Waiting for the tool, or for an approval if it needs one…</Loading>
        )}
        {run.state === 'cancelled' && (
          <Notice tone="warn" title="Cancelled">
            The tool was told to stop. What it had already done is not undone.
          </Notice>
        )}
        {run.state === 'lost' && (
          <Notice tone="bad" title="Toolbooth did not answer">
            The tool may have run. Check the server, and look in <Link href="/calls">the call log</Link>{' '}
            before you run it again.
          </Notice>
        )}
        {run.state === 'answered' && <Reply {...run} />}
      </div>
    </Panel>
  );
}

function Reply({ status, reply }: { status: number; reply: RunReply }): ReactNode {
  const { error, content, structuredContent } = reply;
  if (error === 'unauthorized' || error === 'insufficient_scope') {
    return <Problem error={new ApiError(status, String(content[0]?.text))} />;
  }
  if (error === 'approval_required') {
    return (
      <Notice tone="warn" title="This call needs an approval">
        Once it is approved in <Link href="/approvals">the inbox</Link>, run it again with the same arguments.
      </Notice>
    );
  }
  // A structured result is repeated as text for clients that cannot read it.
  const repeated = JSON.stringify(structuredContent);
  const blocks = content.filter((block) => !structuredContent || block.text !== repeated);
  return (
    <>
      {blocks.map((block, index) => (
        <Block key={index} block={block} />
      ))}
      {structuredContent && <Json value={structuredContent} />}
      {!structuredContent && blocks.length === 0 && <p className="hint">The tool returned nothing.</p>}
    </>
  );
}

function Block({ block }: { block: ContentBlock }): ReactNode {
  const data = `data:${String(block.mimeType)};base64,${String(block.data)}`;
  if (block.type === 'text') return <Code>{String(block.text)}</Code>;
  if (block.type === 'image') return <img className="returned" src={data} alt="Returned by the tool" />;
  if (block.type === 'audio') return <audio controls src={data} aria-label="Returned by the tool" />;
  if (isObject(block.resource) && typeof block.resource.text === 'string') {
    return (
      <figure>
        <figcaption className="hint mono">{String(block.resource.uri)}</figcaption>
        <Code>{block.resource.text}</Code>
      </figure>
    );
  }
  return <Json value={block} />;
}
