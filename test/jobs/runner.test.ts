import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { signalProcess } from '../../src/process/stop.js';
import { startReceiver } from '../output/delivery/receiver.js';
import { CLI, runCli, waitUntil } from '../support/cli.js';
import {
  filterAlive,
  jobs,
  killRunner,
  PROCESS_TREE_SCRIPT,
  readJobState,
  useProjectFixture,
  waitForFileCommand,
} from './support.js';

const project = useProjectFixture();
afterEach(() => vi.unstubAllEnvs());

test.each([
  ['exit 0', { status: 'completed', exitCode: 0, signal: null }],
  ['exit 7', { status: 'failed', exitCode: 7, signal: null }],
  ['kill -KILL $$', { status: 'failed', exitCode: null, signal: 'SIGKILL' }],
  ['kill 0', { status: 'failed', exitCode: null, signal: 'SIGTERM' }],
])('records the end of `%s`', async (script, outcome) => {
  expect(await project.run('a', script)).toMatchObject(outcome);
});

test.each([
  ['no-such-program', 127, 'command not found'],
  ['./plain', 126, 'permission denied'],
])('fails when %s cannot start', async (program, exitCode, reason) => {
  writeFileSync(join(project.cwd, 'plain'), '');
  await jobs.startJob({ name: 'a', command: [program], cwd: project.cwd });
  expect(await project.poll('a')).toMatchObject({ status: 'failed', exitCode, reason: `${program}: ${reason}` });
});

describe.each(['', 'markers'])('with STUCKWATCH_FALLBACK=%s', (fallback) => {
  test('keeps stdout and stderr in order, and lets them be opened by path', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { output } = await project.run('a', 'echo 1; echo 2 >&2; echo 3 >/dev/stdout; echo 4 >/dev/stderr');
    expect(output).toBe('1\n2\n3\n4\n');
  });

  test('a command that leaves daemons and pipe holders keeps its exit status, and they are terminated', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const job = await project.run('a', PROCESS_TREE_SCRIPT);
    const pids = await project.waitForPids(4);
    expect(job).toMatchObject({ status: 'completed', exitCode: 0 });
    expect(job.stopped?.toSorted()).toEqual(pids.slice(0, 3).toSorted());
    expect(filterAlive(pids)).toEqual([]);
  });
});

test('the timeout ends a tree that ignores TERM', async () => {
  const job = await project.run('a', `trap '' TERM; ${PROCESS_TREE_SCRIPT}; wait`, { timeout: '4s', grace: '100ms' });
  expect(job).toMatchObject({ status: 'timed-out', exitCode: null, reason: 'it reached --timeout 4s' });
  expect(filterAlive(await project.waitForPids(4))).toEqual([]);
});

test('a command that exits 0 on the timeout signal is still timed-out', async () => {
  const job = await project.run('a', "trap 'echo bye; exit 0' TERM; sleep 600 & wait", { timeout: '1s' });
  expect(job).toMatchObject({ status: 'timed-out', exitCode: null, output: 'bye\n' });
});

test("a timeout beyond the range of Node's timers does not fire at once", async () => {
  expect(await project.run('a', 'sleep 0.3', { timeout: '90d' })).toMatchObject({ status: 'completed' });
});

test('TERM to the runner stops the tree', async () => {
  const job = await project.start('a', `${PROCESS_TREE_SCRIPT}; wait`);
  const pids = await project.waitForPids(4);
  signalProcess(readJobState(job).runner, 'SIGTERM');
  expect(await project.poll('a')).toMatchObject({ status: 'stopped', reason: 'its runner got SIGTERM' });
  expect(filterAlive(pids)).toEqual([]);
});

test('a job that another job started outlives it, and no runner outlives its job', async () => {
  const outer = await project.start('outer', `"${CLI}" job start inner -- sh -c '${waitForFileCommand('go')}'`);
  expect(await project.poll('outer')).toMatchObject({ status: 'completed' });
  await waitUntil(() => filterAlive([outer.runnerPid as number]).length === 0);
  project.touch('go');
  expect(await project.poll('inner')).toMatchObject({ status: 'completed' });
});

test('`run` spares a job that its command started, and lists it', async () => {
  const agent = [
    'sh',
    '-c',
    `"$0" job start a -- sh -c 'echo $$ > pids; ${waitForFileCommand('go')}'; until [ -e pids ]; do sleep 0.02; done`,
    CLI,
  ];
  const run = await runCli(['run', '--on-stuck', 'kill', '--report', 'report.json', '--', ...agent], {
    cwd: project.cwd,
  });
  expect(run.code).toBe(0);
  expect(JSON.parse(project.read('report.json')).run.jobs).toMatchObject([{ name: 'a' }]);
  project.touch('go');
  expect(await project.poll('a')).toMatchObject({ status: 'completed' });
});

describe('--callback', () => {
  const waitForCallback = () =>
    waitUntil(async () => {
      const job = await project.getStatus('a');
      return job.callback?.status === 'pending' ? undefined : job;
    });

  test('posts the result, masked', async () => {
    const { url, requests } = await startReceiver(200);
    await project.start('a', 'echo "[2/3] TOKEN=s3cret-value"; exit 5', { callback: `${url}/hook` });
    expect((await waitForCallback()).callback).toEqual({ origin: url, status: 'delivered', attempts: 1 });
    const body = { name: 'a', status: 'failed', exitCode: 5, progress: { done: 2, total: 3 } };
    expect(requests).toMatchObject([{ path: '/hook', body: { ...body, output: '[2/3] TOKEN=[REDACTED]\n' } }]);
    expect(JSON.stringify(requests)).not.toContain('s3cret');
  });

  test('records a failed delivery, and keeps the result', async () => {
    const { url } = await startReceiver(503);
    await project.start('a', 'true', { callback: url });
    const callback = { status: 'failed', attempts: 3, error: 'HTTP 503' };
    expect(await waitForCallback()).toMatchObject({ status: 'completed', exitCode: 0, callback });
  });

  test('a receiver that hangs holds up no poll, and a runner that dies meanwhile changes no result', async () => {
    const { url, requests } = await startReceiver('hang');
    const job = await project.start('a', 'true', { callback: url });
    expect(await project.poll('a')).toMatchObject({ status: 'completed', callback: { status: 'pending' } });
    await waitUntil(() => requests.length);
    await killRunner(job);
    expect(await project.getStatus('a')).toMatchObject({ status: 'completed', callback: { status: 'failed' } });
  });

  test('posts for a job that is stopped as soon as it is started', async () => {
    const { url, requests } = await startReceiver(200);
    await project.start('a', 'sleep 600', { callback: url });
    await jobs.stopJob('a', project);
    await waitForCallback();
    expect(requests).toMatchObject([{ body: { status: 'stopped' } }]);
  });
});
