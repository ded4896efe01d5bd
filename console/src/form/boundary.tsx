import { Component, type ReactNode } from 'react';

/** Schemas come from strangers. One that breaks the form must leave the JSON editor standing. */
export class Boundary extends Component<{ children: ReactNode }, { broken: boolean }> {
  override state = { broken: false };

  static getDerivedStateFromError(): { broken: boolean } {
    return { broken: true };
  }

  override render(): ReactNode {
    return this.state.broken ? <NoForm /> : this.props.children;
  }
}

export function NoForm(): ReactNode {
  return <p className="hint">These arguments cannot be drawn as a form. Write them as JSON.</p>;
}
