#!/usr/bin/env node
import { run } from './cli/program.js';

const code = await run(process.argv);
// A tool's own timers or sockets must not keep the process alive, but what has been printed must get out.
process.stdout.write('', () => process.exit(code));
