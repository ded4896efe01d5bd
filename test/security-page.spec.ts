import { readFileSync } from 'node:fs';

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');

describe('docs/security.md', () => {
  const rows = read('docs/security.md')
    .split('\n')
    .filter((line) => line.startsWith('|') && !/^\| (Promise |-)/.test(line));

  it('cites for each promise a test that is in the file it names', () => {
    const unproven = rows.filter((row) => {
      const [, file, title] = /\| `(\S+spec\.ts)` +\| `(.+)` +\|$/.exec(row) ?? [];
      return !file || !["'", '"'].some((quote) => read(file).includes(quote + title + quote));
    });
    expect(rows).not.toEqual([]);
    expect(unproven).toEqual([]);
  });
});
