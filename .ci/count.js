// Sums jest's reports. In CI a skipped test is a failure, and so is a suite that did not load.
import { existsSync, readFileSync } from 'node:fs';

const reports = process.argv
  .slice(2)
  .filter(existsSync)
  .map((file) => JSON.parse(readFileSync(file, 'utf8')));
const sum = (...keys) =>
  reports.flatMap((report) => keys.map((key) => report[key])).reduce((a, b) => a + b, 0);
const skipped = sum('numPendingTests', 'numTodoTests');
const failed = sum('numFailedTests', 'numRuntimeErrorTestSuites') + skipped;

if (skipped > 0) console.log(`${skipped} tests were skipped, and count as failed.`);
console.log(`${sum('numPassedTests')} passed, ${failed} failed`);
process.exitCode = Number(failed > 0 || reports.length === 0);
