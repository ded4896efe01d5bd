import { Play } from 'lucide-react';
import { lazy, Suspense, useState, type ReactNode } from 'react';
import { isObject } from '../../../src/model/json';
import { useInfo } from '../api/queries';
import type { Tool } from '../api/wire';
import { Boundary } from '../form/boundary';
import { readJson } from '../form/literal';
import { CopyButton } from '../ui/code';
import { Loading } from '../ui/states';
import { curlOf, type Run } from './run';

// The form library is most of the console's weight, and someone who came to approve a call never needs it.
const SchemaForm = lazy(() => import('../form/schema-form'));

interface Props {
  tool: Tool;
  run: Run;
  onRun: (json: string) => void;
  onCancel: () => void;
}

/** A form and a JSON editor over one text, which is what gets sent. */
export function Arguments({ tool, run, onRun, onCancel }: Props): ReactNode {
  const runnable = useInfo().tool_run_endpoint;
  const [text, setText] = useState('{}');
  const [edition, setEdition] = useState(0);
  const json = text.trim() || '{}';
  const { value, problem = isObject(value) ? undefined : 'The arguments must be a JSON object.' } =
    readJson(json);
  const running = run.state === 'running';

  return (
    <form
      className="panel"
      aria-label="Arguments"
      onSubmit={(event) => {
        event.preventDefault();
        if (runnable && !running && !problem) onRun(json);
      }}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
      }}
    >
      <div className="arguments">
        <div>
          <h2>Arguments</h2>
          {isObject(value) ? (
            <Boundary key={edition}>
              <Suspense fallback={<Loading />}>
                <SchemaForm
                  schema={tool.inputSchema}
                  initial={value}
                  refusals={(run.state === 'answered' && run.reply.details) || []}
                  onChange={(changed) => setText(JSON.stringify(changed, null, 2))}
                />
              </Suspense>
            </Boundary>
          ) : (
            <p className="hint">The form comes back when the JSON can be read.</p>
          )}
        </div>
        <div className="editor">
          <h2>JSON</h2>
          <textarea
            className="mono"
            aria-label="Arguments as JSON"
            aria-invalid={problem !== undefined}
            spellCheck={false}
            value={text}
            onChange={(event) => {
              setText(event.target.value);
              setEdition(edition + 1);
            }}
          />
          <p className="problem" role="status">
            {problem}
          </p>
        </div>
      </div>
      <div className="panel-foot">
        {runnable ? (
          <>
            <button className="primary" disabled={problem !== undefined} aria-disabled={running}>
              <Play /> Run
            </button>
            {running ? (
              <button type="button" onClick={onCancel}>
                Cancel
              </button>
            ) : (
              <kbd>Ctrl + Enter</kbd>
            )}
            <span className="spacer" />
            <CopyButton label="Copy as curl" text={problem ? undefined : curlOf(tool.name, json)} />
          </>
        ) : (
          <p className="hint">
            Running tools from here is switched off by <code>mcp.toolRunEndpoint</code>.
          </p>
        )}
      </div>
    </form>
  );
}
