import { postgresBinaries, startPostgres } from './postgres.js';

export default async function setUp() {
  if (!postgresBinaries()) {
    const skipped = process.env.TEST_DATABASE_URL
      ? 'the test that stops PostgreSQL'
      : 'every test on PostgreSQL';
    console.warn(`\nPostgreSQL's server programs are not installed: skipping ${skipped}.`);
  } else if (!process.env.TEST_DATABASE_URL) {
    globalThis.throwawayPostgres = await startPostgres();
    process.env.TEST_DATABASE_URL = globalThis.throwawayPostgres.url;
  }
}
