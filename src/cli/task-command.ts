import { InvalidArgumentError, Option, type Command } from 'commander';
import { SIDE_EFFECTS, type SideEffect } from '../model/tool.js';

export interface TaskFlags {
  tools: string[];
  ttl?: number;
  maxCalls?: number;
  maxSideEffect?: SideEffect;
  url: string;
  workspace: string;
  agent: string;
}

const SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };

function names(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...list.split(',').map((name) => name.trim())];
}

function duration(text: string): number {
  const [, count, unit = ''] = /^([1-9]\d{0,8})([smhd]?)$/.exec(text) ?? [];
  if (!count) throw new InvalidArgumentError('Give a time such as 90s, 15m or 2h.');
  return Number(count) * (SECONDS[unit] ?? 1);
}

function whole(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

function serverUrl(text: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) throw new InvalidArgumentError('Give an http or https URL.');
  return url.origin + url.pathname.replace(/\/+$/, '');
}

/** The flags of `toolbooth task`. */
export function addTaskCommand(program: Command): Command {
  return program
    .command('task')
    .description('Run a command under a new task on a running server, and end the task when it exits.')
    .usage('--tools <names> [options] -- <command…>')
    .passThroughOptions()
    .requiredOption('--tools <names>', 'names or globs to grant; repeat it, or separate with commas', names)
    .option('--ttl <time>', 'how long the grant may last, such as 90s, 15m or 2h (default: 15m)', duration)
    .option('--max-calls <count>', "the task's budget (default: none)", whole)
    .addOption(new Option('--max-side-effect <class>', 'the strongest class to grant').choices(SIDE_EFFECTS))
    .addOption(
      new Option('--url <url>', 'the server, with its base path')
        .env('TOOLBOOTH_URL')
        .default('http://127.0.0.1:7777')
        .argParser(serverUrl),
    )
    .option('--workspace <id>', "the task's workspace", 'default')
    .option('--agent <id>', "the task's agent", 'cli')
    .argument('<command...>', 'gets RUNTIME_GRANT, TOOLBOOTH_MCP_URL and TOOLBOOTH_GATEWAY_URL')
    .addHelpText(
      'after',
      "\nThe operator's credential is read from TOOLBOOTH_SECURITY_KEY, OS_SECURITY_KEY or TOOLBOOTH_TOKEN.",
    );
}
