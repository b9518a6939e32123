import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { CLI } from '../support/cli.js';

const AS_NODE_24 = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"24.1.0"})';

test.each([
  [['run', '--', 'echo', 'started'], 125],
  [['check', 'ls'], 2],
])('an older Node is refused before anything starts: %j', (args, status) => {
  expect(spawnSync(process.execPath, ['--import', AS_NODE_24, CLI, ...args], { encoding: 'utf8' })).toMatchObject({
    status,
    stdout: '',
    stderr: 'stuckwatch: needs Node 26 or later, and this is 24.1.0\n',
  });
});
