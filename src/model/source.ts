import type { SourceTool, ToolKind } from './tool.js';

export interface SkippedTool {
  name: string;
  reason: string;
}

/** A source that is down keeps the tools of its last `ready` report. */
export type SourceReport =
  { state: 'ready'; tools: SourceTool[]; skipped?: SkippedTool[] } | { state: 'down'; error: string };

export interface ToolSource {
  readonly kind: ToolKind;
  /** Returns at once. Reports after the first attempt, and again on each change, until stopped. */
  start(report: (report: SourceReport) => void): void;
  /** Ends every process, connection and timer. The registry lets calls in flight finish first. */
  stop(): Promise<void>;
}

/** What the process around it gives to an upstream source. */
export interface SourceHost {
  /** Toolbooth's version. */
  readonly version: string;
  readonly resultBytes: number;
  /** The config's present value of the source's credential. */
  readonly credential: () => string | undefined;
  /** Known secrets are masked in the line; the value of a call's credential is not. */
  readonly log: (level: 'debug' | 'info' | 'warn', message: string) => void;
}
