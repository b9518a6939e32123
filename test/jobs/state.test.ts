import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { getProjectDirectory } from '../../src/jobs/store/directories.js';
import { CLI, createTempDirectory, getFixturePath, waitUntil } from '../support/cli.js';
import {
  filterAlive,
  getStateFile,
  jobs,
  killRunner,
  readJobState,
  useProjectFixture,
  waitForFileCommand,
} from './support.js';

const project = useProjectFixture();
afterEach(() => vi.unstubAllEnvs());

test('opens state of format 1', async () => {
  cpSync(getFixturePath('jobs/v1'), getProjectDirectory(project.cwd), { recursive: true });
  const { jobs: listedJobs, damaged } = await jobs.listJobs(project);
  expect(damaged).toEqual([]);
  expect(listedJobs).toMatchObject([
    {
      name: 'build',
      status: 'completed',
      exitCode: 0,
      progress: { done: 2, total: 2 },
      callback: { status: 'delivered' },
    },
    { name: 'lint', status: 'failed', exitCode: 1 },
    { name: 'slow', status: 'timed-out', exitCode: null },
    { name: 'agent', status: 'stopped', agent: { name: 'claude' } },
    { name: 'rebooted', status: 'lost' },
  ]);
  expect(await jobs.verifyJob('build', { ...project, expect: 'linked' })).toMatchObject({ ok: true });
  expect(await project.poll('build')).toMatchObject({ output: '[1/2] compiled\n[2/2] linked\n' });
});

test.each([
  ['truncated', (text: string) => text.slice(0, 100), 'damaged'],
  ['empty', () => '', 'damaged'],
  ['of another shape', () => 'null', 'damaged'],
  ['completed with an error code', (text: string) => text.replace('"exitCode": 0', '"exitCode": 1'), 'exitCode'],
  ['of a newer format', (text: string) => text.replace('"version": 1', '"version": 2'), 'a newer stuckwatch'],
])('a state file that is %s is named, kept, and hides no other job', async (_, corrupt, problem) => {
  const file = getStateFile(await project.run('bad', 'true'));
  await project.run('good', 'true');
  const corruptedText = corrupt(readFileSync(file, 'utf8'));
  writeFileSync(file, corruptedText);

  const damaged = [{ name: 'bad', file, problem: expect.stringContaining(problem) }];
  expect(await jobs.listJobs(project)).toMatchObject({ jobs: [{ name: 'good' }], damaged });
  expect(await project.cli('list')).toMatchObject({ code: 0, stdout: expect.stringContaining(file) });
  await expect(project.getStatus('bad')).rejects.toThrow(file);
  await expect(project.start('bad', 'true')).rejects.toThrow(file);
  expect(await jobs.cleanJobs(project)).toMatchObject({ removed: ['good'], damaged });
  expect(readFileSync(file, 'utf8')).toBe(corruptedText);
});

test('a missing state file is reported', async () => {
  const file = getStateFile(await project.run('a', 'true'));
  rmSync(file);
  expect((await jobs.listJobs(project)).damaged).toEqual([{ name: 'a', file, problem: 'it is missing' }]);
});

test("uses the user's state directory by default", async () => {
  vi.stubEnv('STUCKWATCH_HOME', undefined);
  expect((await project.run('a', 'true')).log.path).toContain(
    join(process.env.HOME as string, '.local/state/stuckwatch/'),
  );
  vi.stubEnv('XDG_STATE_HOME', createTempDirectory());
  expect((await project.run('a', 'true')).log.path).toContain(
    join(process.env.XDG_STATE_HOME as string, 'stuckwatch/'),
  );
});

// The tmpfs exists only in the test's private mount namespace.
const ON_SMALL_DISK = ['-rm', 'sh', '-c', 'mount -t tmpfs -o size=256k tmpfs "$STUCKWATCH_HOME" && exec "$@"', 'sh'];
const runOnSmallDisk = (...argv: string[]) =>
  spawnSync('unshare', [...ON_SMALL_DISK, ...argv], {
    cwd: createTempDirectory(),
    env: { ...process.env, STUCKWATCH_HOME: createTempDirectory() },
    encoding: 'utf8',
  });

test.skipIf(runOnSmallDisk('true').status !== 0)(
  'a full disk loses output, but affects neither the command nor its result',
  () => {
    const script = `"$0" job start a -- sh -c 'seq 500000 && exit 9' >/dev/null; "$0" job poll a --wait 60s --json`;
    const job = JSON.parse(runOnSmallDisk('sh', '-c', script, CLI).stdout);
    expect(job).toMatchObject({ status: 'failed', exitCode: 9, log: { error: expect.stringContaining('ENOSPC') } });
  },
);

test('a runner killed at 200 random times leaves a valid and accurate state', { timeout: 600_000 }, async () => {
  // Half of the kills occur near the runner's start, and half near the command's end, where it writes most.
  const trial = fc.record({
    phase: fc.constantFrom('start', 'end'),
    delay: fc.nat(120),
    code: fc.constantFrom(0, 0, 3),
  });
  const trials = [...(await fc.sample(trial, { seed: 6, numRuns: 200 })).entries()];
  const seenStatuses = new Set<string>();
  let startMs = 150;

  async function runTrials() {
    for (let next = trials.pop(); next; next = trials.pop()) {
      const [index, { phase, delay, code }] = next;
      const name = `job${index}`;
      const script = `echo $$ > ${name}.pid; ${waitForFileCommand(`${name}.go`)}; seq 2000; echo > ${name}.done; exit ${code}`;
      const job = await project.start(name, script);
      if (phase === 'end') {
        await waitUntil(() => project.read(`${name}.pid`));
        startMs = Date.now() - Date.parse(job.startedAt);
      }
      project.touch(`${name}.go`);
      await sleep(phase === 'start' ? (delay * startMs) / 100 : delay / 2);
      await killRunner(job);

      const { status } = await project.getStatus(name);
      seenStatuses.add(status);
      expect(['lost', code === 0 ? 'completed' : 'failed']).toContain(status);
      if (status !== 'lost') expect(project.read(`${name}.done`)).toBe('\n');
      if (status === 'completed')
        expect(await jobs.verifyJob(name, { ...project, expect: '^2000$' })).toMatchObject({ ok: true });
      await jobs.stopJob(name, { ...project, grace: 0 });
      expect(filterAlive([Number(project.read(`${name}.pid`))])).toEqual([]);
      expect(readJobState(job).status).toBe(status === 'lost' ? 'running' : status);
    }
  }
  await Promise.all([runTrials(), runTrials()]);
  expect([...seenStatuses]).toEqual(expect.arrayContaining(['lost', 'completed']));
  expect((await jobs.cleanJobs(project)).removed).toHaveLength(200);
});
