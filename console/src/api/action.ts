import { useState } from 'react';
import type { ApiError } from './request';

export interface Action {
  busy: boolean;
  error?: ApiError;
  perform: (work: () => Promise<unknown>) => void;
}

/** The state of a button that changes something on the server. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'perform'>>({ busy: false });
  return {
    ...state,
    perform: (work) => {
      setState({ busy: true });
      work().then(
        () => setState({ busy: false }),
        (error: ApiError) => setState({ busy: false, error }),
      );
    },
  };
}
