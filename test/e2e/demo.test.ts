import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';

test('npm run demo shows a stuck agent and its recovery', async () => {
  const { stdout } = await promisify(execFile)('npm', ['run', '--silent', 'demo'], { cwd: ROOT });
  expect(stdout).toMatch(/claude runs: until .*claude says: The watcher is running.*stuck-watch.*claude says: /s);
  expect(stdout.match(/✓/g)).toHaveLength(4);
});
