import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach } from 'vitest';
import type { Job, StartJobOptions } from '../../src/jobs/index.js';
import { signalProcess } from '../../src/process/stop.js';
import { readProcess } from '../../src/process/table.js';
import { createTempDirectory, ROOT, runCli, waitUntil } from '../support/cli.js';

/** The built library, because the runner script exists only in `dist/`. */
export const jobs: typeof import('../../src/jobs/index.js') = await import(join(ROOT, 'dist/index.js'));

/** Gives each test its own state directory and project, and stops its jobs afterwards. */
export function useProjectFixture() {
  const project = {
    cwd: '',
    /** Starts a shell script as a job. */
    start: (name: string, script: string, options: Partial<StartJobOptions> = {}) =>
      jobs.startJob({ name, command: ['sh', '-c', script], cwd: project.cwd, ...options }),
    /** Starts a job and waits for it to end. */
    async run(name: string, script: string, options: Partial<StartJobOptions> = {}) {
      await project.start(name, script, options);
      return project.poll(name);
    },
    poll: (name: string, wait = '60s') => jobs.pollJob(name, { cwd: project.cwd, wait }),
    getStatus: (name: string) => jobs.jobStatus(name, project),
    cli: (...args: string[]) => runCli(['job', ...args], { cwd: project.cwd }),
    touch: (file: string) => writeFileSync(join(project.cwd, file), ''),
    read: (file: string) => (existsSync(join(project.cwd, file)) ? readFileSync(join(project.cwd, file), 'utf8') : ''),
    /** Waits until the file `pids` contains `count` pids. */
    waitForPids: (count: number) =>
      waitUntil(() => {
        const pidList = project.read('pids').split('\n').slice(0, -1).map(Number);
        return pidList.length >= count ? pidList : undefined;
      }),
  };
  beforeEach(() => {
    process.env.STUCKWATCH_HOME = join(createTempDirectory(), 'state');
    project.cwd = createTempDirectory();
  });
  afterEach(async () => {
    for (const { name, project: cwd, status } of (await jobs.listJobs({ allProjects: true })).jobs) {
      if (existsSync(cwd) && (status === 'running' || status === 'lost')) await jobs.stopJob(name, { cwd, grace: 0 });
    }
  });
  return project;
}

/** Returns a shell command that blocks until `file` exists. */
export const waitForFileCommand = (file: string) => `until [ -e ${file} ]; do sleep 0.02; done`;

/** Spawns a child, an orphan and a detached process, and writes their pids and its own to the file `pids`. */
export const PROCESS_TREE_SCRIPT = [
  'sleep 600 & echo $! >> pids',
  '(sleep 600 & echo $! >> pids)',
  `node -e "const c = child_process.spawn('sleep', ['600'], { detached: true, stdio: 'ignore', env: { PATH: process.env.PATH } }); console.log(String(c.pid)); c.unref()" >> pids`,
  'echo $$ >> pids',
].join('; ');

export const filterAlive = (pids: number[]) => pids.filter((pid) => readProcess(pid));
export const getJobDirectory = (job: Job) => dirname(job.log.path);
export const getStateFile = (job: Job) => join(getJobDirectory(job), 'state.json');
export const readJobState = (job: Job) => JSON.parse(readFileSync(getStateFile(job), 'utf8'));

export function editState(job: Job, change: object) {
  writeFileSync(getStateFile(job), JSON.stringify({ ...readJobState(job), ...change }));
}

export async function killRunner(job: Job) {
  signalProcess(readJobState(job).runner, 'SIGKILL');
  await waitUntil(() => !readProcess(job.runnerPid as number));
}
