import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../support/cli.js';
import { editState, filterAlive, getJobDirectory, jobs, killRunner, useProjectFixture } from './support.js';

const project = useProjectFixture();
const listJobNames = async (options = {}) =>
  (await jobs.listJobs({ ...project, ...options })).jobs.map(({ name }) => name);

test('lists by status and by project, oldest first', async () => {
  await project.run('z', 'true');
  await project.run('y', 'false');
  await project.start('x', 'sleep 600');
  await project.start('w', 'true', { cwd: createTempDirectory() });
  expect(await listJobNames()).toEqual(['z', 'y', 'x']);
  expect(await listJobNames({ status: 'failed' })).toEqual(['y']);
  expect(await listJobNames({ allProjects: true })).toEqual(['z', 'y', 'x', 'w']);
  const { stdout } = await project.cli('list', '--status', 'running,failed');
  expect(stdout).toMatch(/^NAME +STATUS.*\ny +failed +1 .*sh -c false\nx +running .*\n$/);
});

test('removes ended jobs, and none that has a live process', async () => {
  const done = await project.run('done', 'true');
  await project.start('busy', 'sleep 600');
  const lost = await project.start('lost', 'echo $$ > pids; exec sleep 600');
  const pids = await project.waitForPids(1);
  await killRunner(lost);
  expect(await jobs.cleanJobs(project)).toMatchObject({
    removed: ['done'],
    kept: [{ name: 'busy' }, { name: 'lost' }],
  });
  expect(existsSync(join(getJobDirectory(done), '..'))).toBe(false);
  expect(filterAlive(pids)).toEqual(pids);
  expect(await project.cli('clean', 'busy')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('it is running'),
  });
  await jobs.stopJob('lost', project);
  expect(await jobs.cleanJobs(project)).toMatchObject({ removed: ['lost'] });
});

test('removes by name, status and age', async () => {
  editState(await project.run('old', 'true'), { endedAt: '2020-01-01T00:00:00.000Z' });
  for (const name of ['a', 'b']) await project.run(name, 'true');
  await project.run('bad', 'false');
  expect((await jobs.cleanJobs({ ...project, olderThan: '1d' })).removed).toEqual(['old']);
  expect((await jobs.cleanJobs({ ...project, status: 'failed' })).removed).toEqual(['bad']);
  await expect(jobs.cleanJobs({ ...project, names: ['a', 'typo'] })).rejects.toThrow('no job "typo"');
  expect((await jobs.cleanJobs({ ...project, names: ['a'] })).removed).toEqual(['a']);
  expect(await listJobNames()).toEqual(['b']);
});

test('removes stale temporary directories, but not recent ones', async () => {
  const projectDirectory = join(getJobDirectory(await project.run('a', 'true')), '../..');
  for (const name of ['.scratch-old', '.scratch-new']) mkdirSync(join(projectDirectory, name));
  utimesSync(join(projectDirectory, '.scratch-old'), 0, 0);
  await jobs.cleanJobs(project);
  expect(readdirSync(projectDirectory)).toEqual(['.scratch-new']);
});
