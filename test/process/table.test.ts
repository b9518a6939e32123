import { copyFileSync } from 'node:fs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { readEnvironment } from '../../src/process/inspect.js';
import { isAlive, listAllProcesses, readProcess } from '../../src/process/table.js';
import { waitUntil } from '../support/cli.js';
import { buildSleepCommand, createProcessFixture, isLinux, isProgramMissing } from './process-fixture.js';

afterEach(() => vi.unstubAllEnvs());

describe.for(['', 'ps'])('with STUCKWATCH_FALLBACK=%s', (fallback) => {
  const it = test.skipIf(fallback === 'ps' && isProgramMissing('ps'));

  it('describes a process, until it exits', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { start } = createProcessFixture();
    const { pid, child, exited } = start(['sleep', '300']);
    const info = await waitUntil(() => listAllProcesses().find((entry) => entry.pid === pid && entry.state === 'S'));
    expect(info).toMatchObject({
      ppid: process.pid,
      pgid: pid,
      sid: pid,
      name: 'sleep',
      argv: ['sleep', '300'],
      hasTerminal: false,
    });
    expect(Math.abs(info.startedAt - Date.now())).toBeLessThan(30_000);
    expect(info.rssBytes).toBeGreaterThan(50_000);
    expect(info.rssBytes).toBeLessThan(50_000_000);
    expect(isAlive(info)).toBe(true);
    expect(isAlive({ pid, startTime: info.startTime - 1 })).toBe(false);
    child.kill();
    await exited;
    expect(isAlive(info)).toBe(false);
  });

  it('treats a zombie as exited', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { start, waitForPidFile } = createProcessFixture();
    start(['sh', '-c', `${buildSleepCommand('child')} & exec sleep 300`]);
    const child = await waitForPidFile('child');
    await waitUntil(() => readProcess(child.ppid)?.name === 'sleep');
    process.kill(child.pid);
    await waitUntil(() => !isAlive(child));
    expect(process.kill(child.pid, 0)).toBe(true);
  });

  it('includes the CPU time of reaped children', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { start, waitForPidFile } = createProcessFixture();
    start([
      'sh',
      '-c',
      `node -e 'while (process.cpuUsage().user < 1.1e6) for (let i = 0; i < 1e6; i++);'; echo $$ >done; sleep 300`,
    ]);
    expect((await waitForPidFile('done')).cpuMs).toBeGreaterThanOrEqual(1000);
  });

  it('reads the environment, and does not parse an argument as a variable', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { start, waitForPidFile } = createProcessFixture();
    start(['sh', '-c', 'echo $$ >pid; read _', 'DECOY=1'], { env: { REAL: 'a b' } });
    const environment = readEnvironment((await waitForPidFile('pid')).pid);
    expect(environment.REAL).toBe('a b');
    expect(environment.DECOY).toBeUndefined();
  });
});

test.runIf(isLinux)('a name with brackets and spaces does not shift the other fields', async () => {
  const { dir, start } = createProcessFixture();
  copyFileSync('/bin/sh', `${dir}/a) Z 1 (b`);
  const { pid } = start([`${dir}/a) Z 1 (b`, '-c', 'read _'], { argv0: 'sh' });
  expect(readProcess(pid)).toMatchObject({ name: 'a) Z 1 (b', ppid: process.pid });
});

test.for([0, -1, 1.5, Number.NaN])('%s is not a valid pid', (pid) => {
  expect(readProcess(pid)).toBeUndefined();
});
