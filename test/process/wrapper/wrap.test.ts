import { readdirSync, writeFileSync } from 'node:fs';
import { PassThrough, Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createJobEnvironment } from '../../../src/process/markers.js';
import { getCommandLine, isAlive, readProcess } from '../../../src/process/table.js';
import { listChildPids } from '../../../src/process/tree.js';
import { type WrapOptions, wrapCommand } from '../../../src/process/wrapper/wrap.js';
import { CLI, waitUntil } from '../../support/cli.js';
import {
  buildFileWaitCommand,
  buildSleepCommand,
  createProcessFixture,
  isLinux,
  isProgramMissing,
  KILL_MODE_ARGS,
} from '../process-fixture.js';

// The source is under test, but the helpers that it starts exist only as bundles.
vi.mock('../../../src/process/wrapper/helper.js', async (original) => ({
  ...(await original()),
  getHelperScriptPath: (name: string) => new URL(`../../../dist/${name}`, import.meta.url).pathname,
}));
afterEach(() => vi.unstubAllEnvs());

async function wrapScript(cwd: string, script: string, options: Partial<WrapOptions> = {}) {
  const chunks: Buffer[] = [];
  const wrapped = await wrapCommand({
    argv: ['sh', '-c', script],
    cwd,
    graceMs: 1000,
    keep: [],
    terminateTreeIfOrphaned: true,
    tapStdout: true,
    onStdout: (chunk) => chunks.push(chunk),
    stdout: 'hold',
    stdin: 'ignore',
    ...options,
  });
  onTestFinished(() => wrapped.release());
  return { ...wrapped, getOutput: () => Buffer.concat(chunks).toString() };
}

const getSortedPids = (processes: { pid: number }[]) => processes.map(({ pid }) => pid).sort();

describe.for(['', 'markers', 'ps'])('with STUCKWATCH_FALLBACK=%s', (fallback) => {
  const it = test.skipIf(fallback === 'ps' ? isProgramMissing('ps') : !isLinux);

  it('lists and terminates processes that outlive the agent, except kept ones', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { dir, waitForPidFile } = createProcessFixture();
    writeFileSync(`${dir}/daemon`, `echo $$ >kept; ${buildSleepCommand('worker')}; :`);
    // The agent's own command line matches too, and must not keep everything.
    const run = await wrapScript(dir, `sh daemon & ${buildSleepCommand('server')} & ${buildFileWaitCommand('go')}`, {
      keep: [/daemon/g],
    });
    const [kept, worker, server] = await Promise.all([
      waitForPidFile('kept'),
      waitForPidFile('worker'),
      waitForPidFile('server'),
    ]);
    expect(run.containment).toBe(fallback ? 'markers' : 'subreaper');
    expect(getSortedPids(run.listProcesses().filter(run.isKept))).toEqual(getSortedPids([kept, worker]));

    writeFileSync(`${dir}/go`, 'go');
    expect(await run.exited).toEqual({ code: 0, signal: null });
    expect(getSortedPids(run.listProcesses())).toEqual(getSortedPids([kept, worker, server]));
    expect(await run.terminateTree()).toMatchObject({ stopped: [{ pid: server.pid }], survivors: [] });
    expect([kept, worker, server].map(isAlive)).toEqual([true, true, false]);
  });

  it('spares a job, while a run inside that job owns its own processes', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { dir, waitForPidFile, waitForFile } = createProcessFixture();
    const inner = `'${CLI}' ${KILL_MODE_ARGS.join(' ')} -- sh -c '(sh nested &); ${buildFileWaitCommand('go')}'`;
    writeFileSync(`${dir}/nested`, buildSleepCommand('inner'));
    writeFileSync(
      `${dir}/job`,
      `echo $$ >runner; env -i PATH="$PATH" ${buildSleepCommand('work')} & ${inner}; : >done; wait`,
    );
    const marker = createJobEnvironment('nightly').STUCKWATCH_JOB;
    const run = await wrapScript(dir, `STUCKWATCH_JOB=${marker} sh job >/dev/null 2>&1 &`);
    const [runner, work, nested] = await Promise.all([
      waitForPidFile('runner'),
      waitForPidFile('work'),
      waitForPidFile('inner'),
    ]);
    await run.exited;
    expect(run.getSparedJobs()).toEqual([{ name: 'nightly', pid: runner.pid }]);
    expect(await run.terminateTree()).toEqual({ stopped: [], survivors: [] });

    writeFileSync(`${dir}/go`, 'go');
    await waitForFile('done');
    expect([runner, work, nested].map(isAlive)).toEqual([true, true, false]);
  });

  it('terminateTree terminates a running agent and reports its status', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { dir, waitForPidFile } = createProcessFixture();
    const run = await wrapScript(dir, `exec ${buildSleepCommand('agent')}`);
    await waitForPidFile('agent');
    await run.terminateTree();
    expect(await run.exited).toEqual({ code: null, signal: 'SIGTERM' });
  });

  it('release signals nothing, not even a live agent', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const { dir, waitForFile } = createProcessFixture();
    const run = await wrapScript(dir, `${buildFileWaitCommand('go')}; echo late && : >finished`);
    await run.release();
    writeFileSync(`${dir}/go`, 'go');
    expect(await waitForFile('finished')).toBe(true);
  });

  it('feeds stdin from a stream, and runs in the given environment', async () => {
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    const env = { PATH: process.env.PATH, WORD: 'given' };
    const run = await wrapScript(createProcessFixture().dir, 'cat; echo $WORD $HOME', {
      stdin: Readable.from(['a', 'b\n']),
      env,
    });
    await run.drain();
    expect(run.getOutput()).toBe('ab\ngiven\n');
  });
});

test('an error in onStdout affects neither the agent nor its output', async () => {
  const stdout = new PassThrough();
  const onStdout = () => {
    throw new Error('fault');
  };
  const run = await wrapScript(createProcessFixture().dir, 'echo one; sleep 0.1; echo two', { stdout, onStdout });
  await run.drain();
  expect([await run.exited, await text(stdout.end())]).toEqual([{ code: 0, signal: null }, 'one\ntwo\n']);
});

test('a slow reader applies back-pressure and loses no output', async () => {
  const stdout = new PassThrough();
  const run = await wrapScript(createProcessFixture().dir, 'exec head -c 5000000 /dev/zero', { stdout });
  await waitUntil(() => run.isStdoutBlocked() && readProcess(run.pid)?.state === 'S');
  expect(run.getOutput().length).toBeLessThan(1_000_000);
  let receivedBytes = 0;
  stdout.on('data', (chunk) => (receivedBytes += chunk.length));
  await run.drain();
  await waitUntil(() => receivedBytes === 5_000_000);
  expect(run.isStdoutBlocked()).toBe(false);
});

test('destroying a reader under back-pressure breaks the pipe', async () => {
  const stdout = new Writable({ write() {} });
  const run = await wrapScript(createProcessFixture().dir, 'exec yes', { stdout });
  await waitUntil(run.isStdoutBlocked);
  stdout.destroy();
  await run.drain();
  expect([await run.exited, run.getStdoutError()]).toMatchObject([{ signal: 'SIGPIPE' }, { code: 'EPIPE' }]);
});

test('a command that cannot start rejects with its status', async () => {
  const { dir } = createProcessFixture();
  await expect(wrapScript(dir, '', { argv: ['no\nsuch'] })).rejects.toMatchObject({
    status: 127,
    message: '"no\\nsuch": command not found',
  });
  await expect(wrapScript(`${dir}/missing`, 'true')).rejects.toMatchObject({ status: 126 });
});

test.runIf(isLinux)('the subreaper reaps orphans', async () => {
  const { dir, waitForFile } = createProcessFixture();
  const run = await wrapScript(dir, 'for i in $(seq 100); do (true &); done; : >forked; exec sleep 300');
  await waitForFile('forked');
  const subreaper = readProcess(run.pid)?.ppid as number;
  await waitUntil(
    () => listChildPids(subreaper)?.length === 1 && run.listProcesses().map(getCommandLine).join() === 'sleep 300',
  );
  expect(listChildPids(subreaper)).toEqual([run.pid]);
});

test.runIf(isLinux)('repeated attempts leak no descriptors, children or listeners', async () => {
  const { dir } = createProcessFixture();
  const stdout = new PassThrough().resume();
  const getResourceState = () =>
    JSON.stringify([
      readdirSync('/proc/self/fd').length,
      listChildPids(process.pid),
      process.listenerCount('SIGTERM'),
      stdout.eventNames(),
    ]);
  const runAttempt = async () => {
    const run = await wrapScript(dir, 'echo hi', { stdout, onSignal() {} });
    await run.drain();
    await run.terminateTree();
  };
  await runAttempt();
  await waitUntil(() => listChildPids(process.pid)?.length === 0);
  const before = getResourceState();
  for (let count = 0; count < 5; count++) await runAttempt();
  await vi.waitFor(() => expect(getResourceState()).toBe(before), 30_000);
});
