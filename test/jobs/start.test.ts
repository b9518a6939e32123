import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { listAllProcesses, readProcess, withDescendants } from '../../src/process/table.js';
import { CLI, createTempDirectory, startCli, waitUntil } from '../support/cli.js';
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
const COUNTING_SCRIPT = `echo ran >> runs; ${waitForFileCommand('go')}`;

test('returns while the command runs, and passes its arguments unchanged', async () => {
  const args = ['1.10', '--json', '', 'a b', '$HOME', '--'];
  const started = await project.cli(
    'start',
    'a',
    '--json',
    '--',
    'sh',
    '-c',
    `${waitForFileCommand('go')}; printf '<%s>' "$@"`,
    'sh',
    ...args,
  );
  expect(JSON.parse(started.stdout)).toMatchObject({ name: 'a', status: 'running', exitCode: null, attached: false });
  project.touch('go');
  expect(await project.poll('a')).toMatchObject({ status: 'completed', output: '<1.10><--json><><a b><$HOME><-->' });
});

test('closes stdin, has no terminal, and switches off pagers, editors and prompts', async () => {
  const script =
    'cat; (: </dev/tty) 2>/dev/null || echo $PAGER $GIT_EDITOR $GIT_TERMINAL_PROMPT $DEBIAN_FRONTEND $MINE';
  const { output } = await project.run('a', script, { env: { PAGER: 'less', GIT_EDITOR: 'vi', MINE: 'kept' } });
  expect(output).toBe('cat true 0 noninteractive kept\n');
});

test('gives NODE_OPTIONS to the command and not to the runner', async () => {
  writeFileSync(join(project.cwd, 'hook.cjs'), '');
  const env = { NODE_OPTIONS: '--require ./hook.cjs' };
  await startCli(['job', 'start', 'a', '--', 'printenv', 'NODE_OPTIONS'], { cwd: project.cwd, env }).done;
  expect(await project.poll('a')).toMatchObject({ status: 'completed', output: '--require ./hook.cjs\n' });
});

test.each(['new', 'ended', 'lost'])(
  'racing callers run the command once under a name that is %s',
  async (priorStatus) => {
    if (priorStatus === 'ended') await project.run('a', 'true');
    if (priorStatus === 'lost') await killRunner(await project.start('a', 'sleep 600'));
    const callers = Array.from({ length: 8 }, () =>
      project.cli('start', 'a', '--json', '--', 'sh', '-c', COUNTING_SCRIPT),
    );
    const results = (await Promise.all(callers)).map(({ stdout }) => JSON.parse(stdout));
    expect(results.filter(({ attached }) => !attached)).toHaveLength(1);
    expect(new Set(results.map(({ id }) => id)).size).toBe(1);
    project.touch('go');
    await project.poll('a');
    expect(project.read('runs')).toBe('ran\n');
  },
);

test('of callers that all find the name free, one wins', async () => {
  const results = await Promise.all(Array.from({ length: 5 }, () => project.start('a', COUNTING_SCRIPT)));
  expect(results.filter(({ attached }) => !attached)).toHaveLength(1);
  project.touch('go');
  await project.poll('a');
  expect(project.read('runs')).toBe('ran\n');
});

test('refuses another command under a running name, even one that differs only in a secret', async () => {
  const { id } = await project.start('a', 'TOKEN=first-s3cret sleep 600');
  const refused = await project.cli('start', 'a', '--', 'sh', '-c', 'TOKEN=other-s3cret sleep 600');
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/^stuckwatch: .*different command.*\n$/) });
  expect(await project.getStatus('a')).toMatchObject({ id, status: 'running' });
});

test('reruns an ended job, with no state from the previous run', async () => {
  const script = `[ -e again ] || { echo '[1/1] old'; exit; }; ${waitForFileCommand('go')}; exit 4`;
  const first = await project.run('a', script);
  project.touch('again');
  const second = await project.start('a', script);
  expect(first.status).toBe('completed');
  expect(second.id).not.toBe(first.id);
  expect(await project.poll('a', '0')).toMatchObject({ status: 'running', exitCode: null, progress: null, output: '' });
  project.touch('go');
  expect(await project.poll('a')).toMatchObject({ status: 'failed', exitCode: 4 });
});

test("terminates a lost job's processes before starting the next run", async () => {
  const lost = await project.start('a', `${PROCESS_TREE_SCRIPT}; wait`);
  const pids = await project.waitForPids(4);
  await killRunner(lost);
  const { replaced } = await project.start('a', 'true');
  expect(replaced?.toSorted()).toEqual(pids.toSorted());
  expect(filterAlive(pids)).toEqual([]);
});

test("survives the killing of its caller's process group and tree", async () => {
  const script = `"$0" job start a -- sh -c '${waitForFileCommand('go')}; echo done' && touch started; sleep 600`;
  const caller = spawn('sh', ['-c', script, CLI], { cwd: project.cwd, detached: true, stdio: 'ignore' });
  await waitUntil(() => existsSync(join(project.cwd, 'started')));
  process.kill(-(caller.pid as number), 'SIGKILL');
  await once(caller, 'exit');
  project.touch('go');
  expect(await project.poll('a')).toMatchObject({ status: 'completed', output: 'done\n' });
});

test('is no descendant of a library caller', async () => {
  const { runnerPid } = await project.start('a', 'sleep 600');
  const getDescendantPids = () =>
    withDescendants([readProcess(process.pid) ?? []].flat(), listAllProcesses()).map(({ pid }) => pid);
  await waitUntil(() => !getDescendantPids().includes(runnerPid as number));
  expect(await project.getStatus('a')).toMatchObject({ status: 'running', runnerPid });
});

test('a caller killed at any time leaves a complete job or none', async () => {
  const startedAt = performance.now();
  await project.cli('start', 'timing', '--', 'true');
  const baselineMs = performance.now() - startedAt;
  const delayPercentages = await fc.sample(fc.integer({ min: 60, max: 105 }), { seed: 6, numRuns: 15 });
  for (const [index, percent] of delayPercentages.entries()) {
    const script = `echo ran >> runs${index}; ${waitForFileCommand(`go${index}`)}`;
    const caller = startCli(['job', 'start', 'a', '--', 'sh', '-c', script], { cwd: project.cwd });
    await sleep((baselineMs * percent) / 100);
    caller.child.kill('SIGKILL');
    await caller.done;
    await project.start('a', script);
    project.touch(`go${index}`);
    expect(await project.poll('a')).toMatchObject({ status: 'completed' });
    expect(project.read(`runs${index}`)).toBe('ran\n');
  }
});

test('scopes names to the project, from any of its directories', async () => {
  const [subdirectory, link, other] = [
    join(project.cwd, 'packages/a'),
    join(createTempDirectory(), 'link'),
    createTempDirectory(),
  ];
  mkdirSync(join(project.cwd, '.git'));
  mkdirSync(subdirectory, { recursive: true });
  writeFileSync(join(subdirectory, 'package.json'), '{}');
  symlinkSync(subdirectory, link);
  await project.start('a', 'pwd -P', { cwd: subdirectory });
  expect(await project.poll('a')).toMatchObject({ project: project.cwd, output: `${subdirectory}\n` });
  expect(await jobs.jobStatus('a', { cwd: link })).toMatchObject({ status: 'completed' });
  await expect(jobs.jobStatus('a', { cwd: other })).rejects.toThrow('no job "a"');
});

test('uses a manifest as the root if there is no repository, but never the home directory', async () => {
  const subdirectory = join(project.cwd, 'src');
  mkdirSync(subdirectory);
  mkdirSync(join(process.env.HOME as string, '.git'), { recursive: true });
  expect(await project.start('a', 'true', { cwd: subdirectory })).toMatchObject({ project: subdirectory });
  project.touch('go.mod');
  expect(await project.start('a', 'true', { cwd: subdirectory })).toMatchObject({ project: project.cwd });
});

test.each([
  '',
  '.',
  '..',
  '../a',
  'a/b',
  '/tmp/a',
  'a\\b',
  '.a',
  '-a',
  'a b',
  'a\n',
  'a\0',
  'a\x1b[0m',
  'a'.repeat(129),
])('refuses the name %j and writes nothing', async (name) => {
  await expect(project.start(name, 'true')).rejects.toThrow("a job's name");
  await expect(project.getStatus(name)).rejects.toThrow("a job's name");
  expect(existsSync(process.env.STUCKWATCH_HOME as string)).toBe(false);
});

test.each(['test:unit', 'сборка', '1.10', '__proto__'])('accepts the name %s', async (name) => {
  await project.cli('start', name, '--', 'true');
  expect(await project.poll(name)).toMatchObject({ name, status: 'completed' });
});

test('refuses a line of shell as the program, but not a program with a space in its path', async () => {
  const start = (program: string) => jobs.startJob({ name: 'a', cwd: project.cwd, command: [program] });
  await expect(start('npm test && echo done')).rejects.toThrow('sh -c');
  writeFileSync(join(project.cwd, 'my build'), '#!/bin/sh\n', { mode: 0o755 });
  await start('./my build');
  expect(await project.poll('a')).toMatchObject({ status: 'completed' });
});

test('keeps its files private, and stores no environment and no secret', async () => {
  const umask = process.umask(0);
  const job = await jobs.startJob({
    name: 'a',
    cwd: project.cwd,
    command: ['sh', '-c', `echo "$2" > seen; API_KEY='s3cret-one' sleep 600`, 'sh', '--token', 's3cret-two'],
    env: { HARMLESS: 's3cret-three' },
    callback: 'http://me:s3cret-four@127.0.0.1:9/s3cret-five',
  });
  process.umask(umask);
  await waitUntil(() => project.read('seen') === 's3cret-two\n' && readJobState(job).root);
  await killRunner(job);
  const home = process.env.STUCKWATCH_HOME as string;
  for (const path of ['', ...readdirSync(home, { recursive: true, encoding: 'utf8' })].map((relativePath) =>
    join(home, relativePath),
  )) {
    const stat = statSync(path);
    expect(stat.mode & 0o777, path).toBe(stat.isDirectory() ? 0o700 : 0o600);
    if (stat.isFile()) expect(readFileSync(path, 'utf8')).not.toContain('s3cret');
  }
  expect(JSON.stringify([job, await jobs.debugJob('a', project)])).not.toContain('s3cret');
});
