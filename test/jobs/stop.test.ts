import { spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { signalProcess } from '../../src/process/stop.js';
import { readProcess } from '../../src/process/table.js';
import { waitUntil } from '../support/cli.js';
import {
  editState,
  filterAlive,
  jobs,
  killRunner,
  PROCESS_TREE_SCRIPT,
  readJobState,
  useProjectFixture,
} from './support.js';

const project = useProjectFixture();

function startUnrelatedProcess() {
  const child = spawn('sleep', ['600'], { cwd: project.cwd, stdio: 'ignore' });
  onTestFinished(() => void child.kill());
  return child.pid as number;
}

test('ends the whole tree and nothing else', async () => {
  await project.start('a', `trap '' TERM; ${PROCESS_TREE_SCRIPT}; wait`, { grace: '1h' });
  await project.start('b', 'sleep 600');
  const [pids, unrelatedPid] = [await project.waitForPids(4), startUnrelatedProcess()];
  const { code, stdout } = await project.cli('stop', 'a', '--grace', '100ms', '--json');
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 0, status: 'stopped', exitCode: null, survivors: [] });
  expect(JSON.parse(stdout).stopped.toSorted()).toEqual(pids.toSorted());
  expect(filterAlive([...pids, unrelatedPid])).toEqual([unrelatedPid]);
  expect(await project.getStatus('b')).toMatchObject({ status: 'running' });
});

test("terminates a lost job's remaining processes, and no other job's", async () => {
  const job = await project.start('a', `${PROCESS_TREE_SCRIPT}; wait`);
  const pids = await project.waitForPids(4);
  await project.start('b', 'sleep 600');
  const others = [startUnrelatedProcess(), await waitUntil(async () => (await project.getStatus('b')).pid)];
  await killRunner(job);
  expect((await project.getStatus('a')).survivors?.toSorted()).toEqual(pids.toSorted());
  expect(await jobs.stopJob('a', project)).toMatchObject({ status: 'lost', survivors: [] });
  expect(filterAlive([...pids, ...others])).toEqual(others);
});

test('resumes a runner suspended by SIGSTOP', async () => {
  const job = await project.start('a', `${PROCESS_TREE_SCRIPT}; wait`);
  const pids = await project.waitForPids(4);
  signalProcess(readJobState(job).runner, 'SIGSTOP');
  expect(await jobs.stopJob('a', project)).toMatchObject({ status: 'stopped', log: { sha256: expect.any(String) } });
  expect(filterAlive(pids)).toEqual([]);
});

test('terminates the tree itself if the runner is unresponsive', async () => {
  const job = await project.start('a', `${PROCESS_TREE_SCRIPT}; wait`);
  const pids = await project.waitForPids(4);
  await killRunner(job);
  const unresponsivePid = startUnrelatedProcess();
  editState(job, { runner: { pid: unresponsivePid, startTime: readProcess(unresponsivePid)?.startTime } });
  expect(await jobs.stopJob('a', { ...project, grace: 0 })).toMatchObject({ status: 'stopped', survivors: [] });
  expect(filterAlive([...pids, unresponsivePid])).toEqual([]);
  expect(await project.getStatus('a')).toMatchObject({ status: 'stopped' });
});

test('leaves the result of an ended job', async () => {
  await project.run('a', 'true');
  expect(await jobs.stopJob('a', project)).toMatchObject({ status: 'completed', exitCode: 0, stopped: [] });
});

test('a job whose pids were reused is lost, and the new process is never signalled', async () => {
  const job = await project.run('a', 'true');
  const unrelatedPid = startUnrelatedProcess();
  const stale = { pid: unrelatedPid, startTime: readJobState(job).runner.startTime };
  editState(job, { status: 'running', runner: stale, root: stale });
  expect(await project.getStatus('a')).toMatchObject({ status: 'lost', exitCode: null });
  expect(await jobs.stopJob('a', project)).toMatchObject({ status: 'lost', stopped: [] });
  expect(await project.start('a', 'true')).toMatchObject({ attached: false });
  expect(filterAlive([unrelatedPid])).toEqual([unrelatedPid]);
});
