import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { GrantedTool, Tool } from '../api/wire';
import { LiteralInput } from '../form/literal-input';
import { search } from '../tools/search';
import { EffectBadge } from '../ui/badge';
import { Field } from '../ui/field';
import { Empty } from '../ui/states';
import { Panel } from '../ui/view';

const ROWS = 100;

interface Props {
  tools: Tool[];
  picked: GrantedTool[];
  onChange: (picked: GrantedTool[]) => void;
}

export function ToolPicker({ tools, picked, onChange }: Props): ReactNode {
  const [text, setText] = useState('');
  const found = search(tools, text);
  const drop = (name: string): void => onChange(picked.filter((tool) => tool.name !== name));
  return (
    <div className="picker">
      <Panel
        title="Tools"
        aside={
          <input
            type="search"
            aria-label="Search tools"
            placeholder="Search"
            value={text}
            onChange={(event) => setText(event.target.value)}
            // Enter would start the task.
            onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
          />
        }
      >
        <div className="scrolling offered">
          {found.slice(0, ROWS).map(({ name, side_effect_class }) => (
            <label key={name} className="check">
              <input
                type="checkbox"
                checked={picked.some((tool) => tool.name === name)}
                onChange={(event) => (event.target.checked ? onChange([...picked, { name }]) : drop(name))}
              />
              <span className="mono">{name}</span>
              <EffectBadge effect={side_effect_class} />
            </label>
          ))}
          {found.length > ROWS && <p className="hint">Search to reach the other {found.length - ROWS}.</p>}
          {found.length === 0 && <p className="hint">No tool matches.</p>}
        </div>
      </Panel>
      <Panel title="In the grant" aside={<span className="hint">{picked.length} picked</span>}>
        <div className="scrolling">
          {picked.map((tool) => (
            <Limits
              key={tool.name}
              tool={tool}
              onDrop={() => drop(tool.name)}
              onChange={(change) =>
                onChange(picked.map((other) => (other === tool ? { ...tool, ...change } : other)))
              }
            />
          ))}
          {picked.length === 0 && (
            <Empty title="No tools picked">Tick at least one, then limit it here.</Empty>
          )}
        </div>
      </Panel>
    </div>
  );
}

interface LimitsProps {
  tool: GrantedTool;
  onChange: (change: Partial<GrantedTool>) => void;
  onDrop: () => void;
}

function Limits({ tool, onChange, onDrop }: LimitsProps): ReactNode {
  return (
    <div className="limits" role="group" aria-label={tool.name}>
      <div className="row">
        <strong className="mono spacer">{tool.name}</strong>
        <label className="check">
          <input type="checkbox" onChange={(event) => onChange({ require_approval: event.target.checked })} />
          Needs approval
        </label>
        <button type="button" className="quiet icon" aria-label={`Remove ${tool.name}`} onClick={onDrop}>
          <X />
        </button>
      </div>
      {/* The browser cannot point at a field that it refuses while the field is folded away. */}
      <details onInvalidCapture={(event) => (event.currentTarget.open = true)}>
        <summary>More limits</summary>
        <div className="stack">
          <Field label="Calls of this tool">
            <LiteralInput
              kind="number"
              placeholder="No limit"
              onChange={(most) => onChange({ max_calls: most as number | undefined })}
            />
          </Field>
          <Field label="Constraints" hint="What each named argument may be.">
            <LiteralInput
              kind="json"
              placeholder='{"path": {"pathUnder": "/srv/out"}}'
              onChange={(constraints) => onChange({ constraints })}
            />
          </Field>
          <Field label="Fixed arguments" hint="Filled in on each call, and hidden from the agent.">
            <LiteralInput
              kind="json"
              placeholder='{"tenant": "acme"}'
              onChange={(fixed) => onChange({ fixed })}
            />
          </Field>
        </div>
      </details>
    </div>
  );
}
