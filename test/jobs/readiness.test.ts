import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { findFreePort } from '../support/ports.js';
import { useProjectFixture, waitForFileCommand } from './support.js';

const project = useProjectFixture();
const pollJob = (...args) => project.cli('poll', 'a', ...args);

test('--until-port returns when a descendant of the job listens, and not before', async () => {
  const port = await findFreePort();
  await project.start('a', `${waitForFileCommand('go')}; node -e "net.createServer().listen(${port}, '127.0.0.1')"; :`);
  expect(await pollJob('--until-port', `${port}`, '--wait', '1s')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('not ready'),
  });
  project.touch('go');
  const { code, stdout } = await pollJob('--until-port', `${port}`, '--wait', '1h', '--json');
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { status: 'running', ready: true }]);
});

test("another program's listener on the port does not make the job ready", async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  await project.start('a', 'sleep 600');
  expect((await pollJob('--until-port', `${server.address().port}`, '--wait', '1s')).code).toBe(3);
});

test.for([
  ['exit 7', '--until-port', '1', 1],
  ['true', '--until-port', '1', 1],
  ['echo starting', '--until-output', 'ready', 1],
  ['echo ready', '--until-output', 'ready', 0],
  ['echo ready; exit 1', '--until-output', 'ready', 1],
])('after `%s` has ended, %s %s exits %i at once', async ([script, option, value, code]) => {
  await project.start('a', script);
  await project.poll('a');
  expect((await pollJob(option, value, '--wait', '1h')).code).toBe(code);
});

test('--until-output matches coloured output that was written in pieces or returned by an earlier poll', async () => {
  await project.start('a', `printf '\\033[32mlisten'; ${waitForFileCommand('go')}; printf 'ing\\033[0m\\n'; sleep 600`);
  expect((await pollJob('--until-output', '^listening$', '--wait', '1s')).code).toBe(3);
  project.touch('go');
  for (let index = 0; index < 2; index++)
    expect((await pollJob('--until-output', '^listening$', '--wait', '1h')).code).toBe(0);
});

test.for([
  ['--until-port', '70000', 'from 1 to 65535'],
  ['--until-output', '(', 'Invalid regular expression'],
  ['--until-output', '^(a+)+$', 'matching took more than'],
])('%s %s is refused', async ([option, value, message]) => {
  await project.start('a', `echo ${'a'.repeat(60)}b; sleep 600`);
  expect(await pollJob(option, value, '--wait', '1h')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
