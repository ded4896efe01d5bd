#!/usr/bin/env bash
# Installs the package outside the checkout, from a tarball and from a git URL, and uses the bin and the library.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tarball=$work/$(cd "$root" && npm pack --silent --pack-destination "$work" | tail -n 1)
for package in "$tarball" "git+file://$root#$(git -C "$root" rev-parse HEAD)"; do
  cd "$(mktemp -d -p "$work")"
  echo '{ "type": "module", "private": true }' > package.json
  npm install --loglevel=error "$package" typescript@6.0 @types/node@20
  cp "$root"/deploy/config/* .
  node "$root/.ci/probe.js" node_modules/.bin/toolbooth

  cat > library.ts <<'SOURCE'
import { createToolbooth, defineTool } from 'toolbooth';
import { z } from 'zod';

const tool = defineTool({
  name: 'server_time',
  inputSchema: z.object({ offsetMs: z.number().default(0) }),
  run: ({ offsetMs }) => ({ time: new Date(Date.now() + offsetMs).toISOString() }),
});
// @ts-expect-error Compiles only while the types are really there.
void (() => createToolbooth({ tols: [] }));

const server = await createToolbooth({ tools: [tool], server: { port: 0 } });
console.log(`listening on ${await server.listen()}`);
process.once('SIGTERM', () => void server.close());
SOURCE
  npx tsc library.ts --strict --module nodenext --target es2023 --types node --skipLibCheck
  node "$root/.ci/probe.js" node library.js
  echo "Works as installed from $package"
done
