import { ToolRegistry } from '../registry/tool-registry.js';
import { createApplication } from '../standalone.js';
import { configFileOf, loadSettings, type ServeFlags } from './settings.js';
import { table } from './table.js';

/** Gives 1 if a source is down, a tool was skipped or an approval rule is idle. The configured database is not touched. */
export async function check(flags: ServeFlags): Promise<number> {
  const { config, warnings } = loadSettings(flags, configFileOf(flags));
  for (const warning of warnings) console.error(warning);
  const interrupted = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  const server = { ...config.server, drainSeconds: 0 };
  const app = await createApplication({ ...config, server, database: 'sqlite::memory:', logLevel: 'silent' });
  await Promise.race([app.get(ToolRegistry).tried(), interrupted]);
  const sources = app.get(ToolRegistry).statuses();
  const idle = app.get(ToolRegistry).idleApprovals(config.approvals.require);
  await app.close();

  const rows = sources.flatMap(({ name, kind, state, tool_count, last_error, skipped }) => [
    [name, kind, state, tool_count, last_error ?? ''],
    ...skipped.map((tool) => ['', '', '', '', `Skipped ${tool.name}: ${tool.reason}`]),
  ]);
  console.log(
    rows.length > 0
      ? table([['SOURCE', 'KIND', 'STATE', 'TOOLS', 'PROBLEM'], ...rows])
      : 'No sources are configured.',
  );
  for (const problem of idle) console.log(problem);
  return Number(
    idle.length > 0 ||
      sources.some(({ state, skipped }) => !['ready', 'disabled'].includes(state) || skipped.length > 0),
  );
}
