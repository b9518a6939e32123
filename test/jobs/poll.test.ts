import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { signalProcess } from '../../src/process/stop.js';
import { waitUntil } from '../support/cli.js';
import { jobs, killRunner, readJobState, useProjectFixture, waitForFileCommand } from './support.js';

const project = useProjectFixture();

test('gives only new output, the progress, and an exit status for each state', async () => {
  const { log } = await project.start('a', `echo '[1/3] one'; ${waitForFileCommand('go')}; echo '[3/3] two'`);
  await waitUntil(() => statSync(log.path).size);
  const first = await project.cli('poll', 'a', '--wait', '50ms');
  expect(first).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/^\[1\/3\] one\na: running for \w+, \[1\/3\]\n$/),
  });
  expect(await project.poll('a', '0')).toMatchObject({ output: '', progress: { done: 1, total: 3 } });

  project.touch('go');
  const last = await project.cli('poll', 'a', '--wait', '1h', '--json');
  expect(last.code).toBe(0);
  expect(JSON.parse(last.stdout)).toMatchObject({
    status: 'completed',
    exitCode: 0,
    output: '[3/3] two\n',
    progress: { done: 3 },
  });
  expect({ ...JSON.parse(last.stdout), output: '' }).toEqual(await project.poll('a'));

  await project.start('b', 'exit 3');
  expect(await project.cli('poll', 'b')).toMatchObject({ code: 1, stdout: expect.stringContaining('exit code 3') });
});

test('returns after wait despite continuous output, and shows the end of a log that exceeds maxLog', async () => {
  const script = `echo '[7/9] first'; yes filler | head -c 5000000; echo; echo newest; ${waitForFileCommand('go')}; yes`;
  await project.start('a', script, { maxLog: '64KB' });
  const { output, omittedBytes } = await waitUntil(async () => {
    const job = await project.poll('a', '100ms');
    return job.output.endsWith('newest\n') ? job : undefined;
  });
  expect(output.length).toBeLessThanOrEqual(4096);
  expect(omittedBytes).toBeLessThan(5_000_020);
  await waitUntil(async () => (await project.getStatus('a')).progress?.done === 7);
  project.touch('go');
  expect(await project.poll('a', '300ms')).toMatchObject({ status: 'running' });
});

test('returns after wait if the runner is suspended, and immediately if it is killed', async () => {
  const job = await project.start('a', 'sleep 600');
  signalProcess(readJobState(job).runner, 'SIGSTOP');
  expect(await project.poll('a', '100ms')).toMatchObject({ status: 'running' });
  const pendingPoll = project.poll('a', '1h');
  await killRunner(job);
  expect(await pendingPoll).toMatchObject({ status: 'lost', exitCode: null });
});

test('racing polls get each line once', async () => {
  await project.start('a', `${waitForFileCommand('go')}; seq 100`);
  const polls = Array.from({ length: 6 }, () => project.cli('poll', 'a', '--wait', '1h', '--json'));
  project.touch('go');
  const outputs = (await Promise.all(polls)).map(({ stdout }) => JSON.parse(stdout).output);
  expect(outputs.join('')).toBe(Array.from({ length: 100 }, (_, line) => `${line + 1}\n`).join(''));
});

test('an aborted poll, `log` and `debug` leave the output for the next poll', async () => {
  await project.start('a', 'echo one; echo two; sleep 600');
  await waitUntil(async () => (await jobs.jobLog('a', project)).output === 'one\ntwo\n');
  await jobs.debugJob('a', project);
  await expect(jobs.pollJob('a', { ...project, wait: '1h', signal: AbortSignal.timeout(20) })).rejects.toThrow();
  expect(await project.poll('a', '0')).toMatchObject({ output: 'one\ntwo\n' });
});
