// Follows the Dockerfile's own steps without a container engine: each stage is a folder that stands for its root.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { probe } from './probe.js';

const context = resolve(import.meta.dirname, '..');
const work = mkdtempSync(join(tmpdir(), 'toolbooth-image-'));
// `nobody` stands in for the image's `node` user.
const user =
  process.getuid() === 0 ? { uid: 65534, gid: 65534 } : { uid: process.getuid(), gid: process.getgid() };
const stages = new Map();
const image = { env: {} };
let root, cwd;

const rooted = (text) => text.replace(/(?<=^|[ :])\/(?=app|config|data|node_modules)/g, `${root}/`);

const steps = {
  FROM(text) {
    stages.set(text.split(' AS ')[1], (root = cwd = join(work, `stage-${stages.size}`)));
    mkdirSync(root);
  },
  WORKDIR: (text) => mkdirSync((cwd = rooted(text)), { recursive: true }),
  COPY(text) {
    const [, stage, list] = /^(?:--from=(\S+) )?(.*)/.exec(text);
    const sources = list.split(' ');
    const target = sources.pop();
    for (const source of sources) {
      const to = resolve(cwd, rooted(target), target.endsWith('/') ? source : '');
      cpSync(join(stages.get(stage ?? null) ?? context, source), to, {
        recursive: true,
        verbatimSymlinks: true,
      });
    }
  },
  RUN(text) {
    const command = rooted(text).replace('node:node', `${user.uid}:${user.gid}`);
    execFileSync('sh', ['-c', command], { cwd, stdio: 'inherit' });
  },
  ENV: (text) =>
    Object.assign(
      image.env,
      Object.fromEntries(
        rooted(text)
          .split(' ')
          .map((pair) => pair.split('=')),
      ),
    ),
  USER: () => (image.user = user),
  HEALTHCHECK: (text) => (image.healthCheck = JSON.parse(text.split(' CMD ')[1])),
  ENTRYPOINT: (text) => (image.entryPoint = JSON.parse(text).map(rooted)),
  VOLUME() {},
  EXPOSE() {},
};

try {
  chmodSync(work, 0o755);
  const lines = readFileSync(join(context, 'Dockerfile'), 'utf8').replace(/\\\n/g, '').split('\n');
  for (const [, step, text] of lines.map((line) => /^([A-Z]+) (.*)/.exec(line)).filter(Boolean))
    steps[step](text);
  cpSync(join(context, 'deploy/config'), cwd, { recursive: true });
  await probe(image.entryPoint, { cwd, env: image.env, ...image.user }, (url) => {
    const [command, ...args] = image.healthCheck;
    execFileSync(command, args, { env: { PATH: process.env.PATH, PORT: new URL(url).port } });
  });
  console.log(`The Dockerfile's steps give a working server on Node ${process.version}.`);
} finally {
  rmSync(work, { recursive: true, force: true });
}
