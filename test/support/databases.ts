import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import pg from 'pg';
import { atEnd, scratchFolder } from './booth.js';

const SERVER = process.env.TEST_DATABASE_URL;

/** Runs one statement on a database of either kind, beside the server, and gives its rows. */
export async function query(url, statement) {
  if (url.startsWith('sqlite:')) {
    const { default: Database } = await import('better-sqlite3');
    const database = new Database(url.slice('sqlite:'.length));
    try {
      const prepared = database.prepare(statement);
      return prepared.reader ? prepared.all() : [prepared.run()];
    } finally {
      database.close();
    }
  }
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(statement)).rows;
  } finally {
    await client.end();
  }
}

export const freshSqlite = async () => `sqlite:${join(scratchFolder(), 'toolbooth.db')}`;

export async function freshPostgres() {
  const name = `toolbooth_${randomUUID().replaceAll('-', '')}`;
  await query(SERVER, `create database ${name}`);
  atEnd(() => query(SERVER, `drop database ${name} with (force)`));
  return Object.assign(new URL(SERVER), { pathname: name }).href;
}

/** Declares a suite once for each database. It is given a function that makes an empty one, and the kind. */
export function onEachDatabase(title, suite) {
  describe(`${title}, on SQLite`, () => suite(freshSqlite, 'sqlite'));
  (SERVER ? describe : describe.skip)(`${title}, on PostgreSQL`, () => suite(freshPostgres, 'postgres'));
}
