import { afterEach, describe, expect, test, vi } from 'vitest';
import { signalProcess, stopProcesses } from '../../src/process/stop.js';
import { isAlive, listAllProcesses, type ProcessInfo, readProcess, withDescendants } from '../../src/process/table.js';
import { waitUntil } from '../support/cli.js';
import { buildSleepCommand, createProcessFixture, isProgramMissing } from './process-fixture.js';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const LONG_GRACE_MS = 600_000;

describe.for(['', 'markers', 'ps'])('with STUCKWATCH_FALLBACK=%s', (fallback) => {
  const it = test.skipIf(fallback === 'ps' && isProgramMissing('ps'));

  it('sends TERM once, then KILL, and only to the process itself', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { start, waitForPidFile, read } = createProcessFixture();
    const script = `trap 'echo term >>log' TERM; ${buildSleepCommand('neighbour')} & echo $$ >pid; while :; do wait; done`;
    const { exited } = start(['sh', '-c', script]);
    const [target, neighbour] = [await waitForPidFile('pid'), await waitForPidFile('neighbour')];
    expect(await stopProcesses(() => [target], 1500)).toEqual({ stopped: [target], survivors: [] });
    expect(await exited).toMatchObject({ signal: 'SIGKILL' });
    expect(read('log')).toBe('term\n');
    expect(isAlive(neighbour)).toBe(true);
  });

  it('does not signal a process that only has the same pid', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { start, waitForPidFile } = createProcessFixture();
    start(['sh', '-c', buildSleepCommand('pid')]);
    const bystander = await waitForPidFile('pid');
    const predecessor = { ...bystander, startTime: bystander.startTime - 1 };
    expect(signalProcess(predecessor, 'SIGKILL')).toBe('gone');
    expect(await stopProcesses(() => [predecessor], 0)).toEqual({ stopped: [], survivors: [] });
    expect(isAlive(bystander)).toBe(true);
  });
});

test('continues a stopped process, so that it handles TERM', async () => {
  const { pid, exited } = createProcessFixture().start(['sleep', '300']);
  process.kill(pid, 'SIGSTOP');
  await waitUntil(() => readProcess(pid)?.state === 'T');
  await stopProcesses(() => listAllProcesses().filter((entry) => entry.pid === pid), LONG_GRACE_MS);
  expect(await exited).toMatchObject({ signal: 'SIGTERM' });
});

test('lets a process run commands to clean up', async () => {
  const { start, waitForPidFile, read } = createProcessFixture();
  start(['sh', '-c', `trap 'sleep 0.5 && echo clean >log; exit' TERM; echo $$ >pid; read _`]);
  const root = await waitForPidFile('pid');
  await stopProcesses(() => withDescendants([root], listAllProcesses()), LONG_GRACE_MS);
  expect(read('log')).toBe('clean\n');
});

test('a process that may not be signalled is a survivor, and is not waited for', async () => {
  vi.stubEnv('STUCKWATCH_FALLBACK', 'markers');
  const target = readProcess(createProcessFixture().start(['sleep', '300']).pid) as ProcessInfo;
  vi.spyOn(process, 'kill').mockImplementation(() => {
    throw Object.assign(new Error('kill EPERM'), { code: 'EPERM' });
  });
  expect(await stopProcesses(() => [target], LONG_GRACE_MS)).toEqual({ stopped: [], survivors: [target] });
});

test('a process that survives KILL is a survivor', async () => {
  vi.stubEnv('STUCKWATCH_FALLBACK', 'markers');
  const target = readProcess(createProcessFixture().start(['sleep', '300']).pid) as ProcessInfo;
  vi.spyOn(process, 'kill').mockReturnValue(true);
  expect(await stopProcesses(() => [target], 0)).toEqual({ stopped: [], survivors: [target] });
});

test('never signals the caller', () => {
  expect(signalProcess(readProcess(process.pid) as ProcessInfo, 'SIGCONT')).toBe('forbidden');
});

test('only the process that skips TERM gets KILL at once', async () => {
  const { start } = createProcessFixture();
  const [killTarget, termTarget, bystander] = [0, 1, 2].map(() => start(['sleep', '300']));
  const targets = [killTarget, termTarget].map(({ pid }) => readProcess(pid));
  await stopProcesses(
    () => targets,
    LONG_GRACE_MS,
    ({ pid }) => pid === killTarget.pid,
  );
  expect([(await killTarget.exited).signal, (await termTarget.exited).signal]).toEqual(['SIGKILL', 'SIGTERM']);
  expect(readProcess(bystander.pid)).toBeDefined();
});
