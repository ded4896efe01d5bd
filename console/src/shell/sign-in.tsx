import { useState, type ReactNode } from 'react';
import { useAction } from '../api/action';
import { useInfo } from '../api/queries';
import { ApiError, exchange } from '../api/request';
import { setToken } from '../api/token';
import logo from '../logo.svg';
import { Field } from '../ui/field';
import { Notice, Problem } from '../ui/states';

export function SignIn(): ReactNode {
  const info = useInfo();
  const [text, setText] = useState('');
  const { busy, error, perform } = useAction();

  async function signIn(): Promise<void> {
    const token = text.trim().replace(/^Bearer\s+/i, '');
    // A provider's token may open the tool gate alone, so the operator gate cannot vouch for it.
    if (!info.mcp.oauth && (await exchange('/sources', { token })).status === 401) {
      throw new ApiError(401, 'Check that it is whole and has not expired, then paste it again.');
    }
    setToken(token);
  }

  return (
    <main className="doorstep">
      <title>{`Sign in · ${info.name}`}</title>
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          perform(signIn);
        }}
      >
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to {info.name}</h1>
        <Field
          label="Security key or token"
          hint="It is kept in this tab only, until you close it or sign out."
        >
          <input
            type="password"
            autoComplete="off"
            autoFocus
            required
            pattern="[ -~]+"
            title="Keys and tokens are plain ASCII."
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        </Field>
        {error?.status === 401 ? (
          <Notice tone="bad" title="That key or token was refused">
            {error.message}
          </Notice>
        ) : (
          <Problem error={error} />
        )}
        <button className="primary" disabled={busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
