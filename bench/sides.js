import { spawnSync } from 'node:child_process';
import { postgresBinaries } from '../test/support/postgres.js';
import { gateway, mcp, runner } from './requests.js';
import { fill, postgres, sqlite, start, token, toolbooth } from './servers.js';

const PYTHON = process.env.FASTMCP_PYTHON ?? 'python3';

function startedOnce(make) {
  let server;
  return () => (server ??= make());
}

/** Every side: its name, its server, its requests and, for ours, the side and the ratio that it should reach. */
export function sides({ profile }) {
  const node = (file) => startedOnce(() => start(process.execPath, [`sides/${file}`]));
  const sdk = node('sdk.js');
  const empty = startedOnce(() => toolbooth(sqlite('empty.db'), { profile }));
  const shared = startedOnce(async () => toolbooth(await postgres(), { profile }));
  const filled = (file, { otherTools, ...rows }) =>
    startedOnce(async () => {
      const server = await toolbooth(sqlite(file), { otherTools, profile });
      return { ...server, grants: fill(sqlite(file), rows) };
    });
  const full = filled('full.db', { otherTools: 10_000, tasks: 100_000, calls: 1_000_000 });
  const inTurn = ({ grants }) =>
    gateway(
      'word_count',
      grants.filter((_, n) => n % (grants.length / 5000) === 0),
    );
  const paths = [
    ['runner, function', () => runner('word_count', token), ['stock Nest', 1.3]],
    ['runner, stdio', () => runner('stdio_word_count', token), ['stock Nest', 0.9]],
    ['gateway, read', ({ reader }) => gateway('word_count', [reader]), ['stock Nest', 1]],
    [
      'gateway, write',
      ({ writer }) => gateway('word_count_write', [writer], { callIds: true }),
      ['stock Nest', 0.6],
    ],
    ['/mcp, 2025', () => mcp('2025-11-25', token), ['official SDK, 2025', 1.2]],
    ['/mcp, 2026', () => mcp('2026-07-28', token), ['official SDK, 2026', 1.2]],
  ];
  const hasFastMcp =
    spawnSync(PYTHON, ['-c', 'import importlib.util as u; assert u.find_spec("fastmcp")']).status === 0;
  if (!hasFastMcp) console.error('Leaving out FastMCP: set FASTMCP_PYTHON to a Python that has it.');
  if (!postgresBinaries()) console.error('Leaving out PostgreSQL: its server programs are not installed.');

  return [
    ['bare node:http', node('bare.js'), () => runner('word_count')],
    ['official SDK, 2025', sdk, () => mcp('2025-11-25')],
    ['official SDK, 2026', sdk, () => mcp('2026-07-28')],
    hasFastMcp && [
      'FastMCP',
      startedOnce(() => start(PYTHON, ['sides/fast_mcp.py'])),
      () => mcp('2025-11-25'),
    ],
    ['stock Nest', node('nest.js'), () => runner('word_count')],
    ...paths.flatMap(([name, requests, target]) => [
      [name, empty, requests, target],
      [`full store: ${name}`, full, requests, [name, 0.9]],
    ]),
    ['5,000 grants', filled('grants.db', { tasks: 5000, calls: 0 }), inTurn, ['stock Nest']],
    ['full store: 5,000 grants', full, inTurn, ['5,000 grants', 0.9]],
    ...(postgresBinaries() ? [paths[0], paths[2], paths[3]] : []).map(([name, requests]) => [
      `PostgreSQL: ${name}`,
      shared,
      requests,
      ['stock Nest'],
    ]),
  ]
    .filter(Boolean)
    .map(([name, server, requests, [against, target] = []]) => ({ name, server, requests, against, target }));
}
