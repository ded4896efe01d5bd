import type { SourceReport, SourceTool, ToolSource } from '../../model/source.js';

/** Tools that live in this process, and so are always ready. */
export class FunctionSource implements ToolSource {
  constructor(private readonly tools: SourceTool[]) {}

  start(report: (report: SourceReport) => void): void {
    report({ state: 'ready', tools: this.tools });
  }

  async stop(): Promise<void> {}
}
