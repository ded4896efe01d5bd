import { useRef, useState, type ReactNode } from 'react';
import { useAction } from '../api/action';
import { request } from '../api/request';
import { Choice, Field } from '../ui/field';
import { Problem } from '../ui/states';

export function TaskControls({
  route,
  onChange,
}: {
  route: string;
  onChange: () => Promise<unknown>;
}): ReactNode {
  const [minutes, setMinutes] = useState('60');
  const [state, setState] = useState('completed');
  const post = (verb: string, body: object): Promise<unknown> =>
    request(`${route}/${verb}`, body).then(onChange);
  return (
    <>
      <Confirmed label="Renew" onConfirm={() => post('renew', { ttl_seconds: Number(minutes) * 60 })}>
        <Field label="Minutes from now" hint="The grant stays the same.">
          <input
            type="number"
            min={1}
            required
            value={minutes}
            onChange={(event) => setMinutes(event.target.value)}
          />
        </Field>
      </Confirmed>
      <Confirmed label="End task" danger onConfirm={() => post('end', { state })}>
        <p>Its grant stops working at once, and so do those of its subtasks. This cannot be undone.</p>
        <Choice
          label="Record it as"
          options={['completed', 'failed', 'cancelled']}
          value={state}
          onChange={setState}
        />
      </Confirmed>
    </>
  );
}

interface Props {
  label: string;
  danger?: boolean;
  onConfirm: () => Promise<unknown>;
  children: ReactNode;
}

function Confirmed({ label, danger, onConfirm, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const { busy, error, perform } = useAction();
  const close = (): void => dialog.current?.close();
  return (
    <>
      <button onClick={() => dialog.current?.showModal()}>{label}</button>
      <dialog ref={dialog} className="card" aria-label={label}>
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            perform(() => onConfirm().then(close));
          }}
        >
          <h2>{label}</h2>
          {children}
          <Problem error={error} />
          <div className="row end">
            <button type="button" onClick={close}>
              Back
            </button>
            <button className={danger ? 'danger' : 'primary'} disabled={busy}>
              {label}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
