import { expect, test } from 'vitest';
import { isAlive } from '../../src/process/table.js';
import {
  buildFileWaitCommand,
  buildSleepCommand,
  createProcessFixture,
  isLinux,
  REPORT_MODE_ARGS,
} from '../process/process-fixture.js';
import { CLI } from '../support/cli.js';

const COMMANDS = [
  ['ps', '--under', '.'],
  ['check', 'true'],
  ['explain', 'stalled'],
  ['prompt'],
  ['job', 'list', '--json'],
  ['completion'],
  ['--help'],
];

test.for(COMMANDS.map((words) => [words]))('%j ignores a closed stdout', async ([words]) => {
  const { child, closed } = createProcessFixture().start([CLI, ...words]);
  child.stdout?.destroy();
  expect(await closed).toMatchObject({ code: 0, stderr: '' });
});

test('reap stops its targets although stdout is closed', async () => {
  const { dir, start, waitForPidFile } = createProcessFixture();
  const script = `trap '' TERM; ${buildSleepCommand('leftover')} & ${buildFileWaitCommand('leftover')}`;
  await start([CLI, ...REPORT_MODE_ARGS, '--', 'sh', '-c', script], { stdio: 'ignore' }).exited;
  const leftover = await waitForPidFile('leftover');
  const { child, closed } = start([CLI, 'reap', '--yes', '--grace', '0.2s', '--under', dir]);
  child.stdout?.destroy();
  expect(await closed).toMatchObject({ code: 0, stderr: '' });
  expect(isAlive(leftover)).toBe(false);
});

test.runIf(isLinux)('a full disk is reported in one line, with exit status 2', async () => {
  const result = await createProcessFixture().runShell('"$SW" ps --under . >/dev/full');
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/^stuckwatch: .*ENOSPC.*\n$/) });
});
