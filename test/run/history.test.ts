import { appendFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { scan, supervise } from '../../dist/index.js';
import { createTempDirectory, runCli, startCli, waitUntil } from '../support/cli.js';
import { createScriptedAgent, STREAM_ARGS } from './scripted.js';

/** Runs the CLI with a state directory of its own. */
function createWorkspace(agent?) {
  const home = createTempDirectory();
  const options = { cwd: agent?.cwd, env: { ...agent?.env, HOME: home, STUCKWATCH_HOME: join(home, 'state') } };
  const run = (...args) => runCli(args, options);
  const readJson = async (...args) => JSON.parse((await run(...args, '--format', 'json')).stdout);
  return {
    home,
    directory: join(home, 'state/history'),
    options,
    run,
    listRuns: async () => (await readJson('history')).runs,
    scanSession: async (...args) => (await readJson('scan', ...args)).sessions[0],
  };
}

async function stall(agent) {
  agent.record('user', { role: 'user', content: 'Do the job' });
  agent.init();
  await agent.shell('echo step one');
  await agent.forever();
}

describe.concurrent('the run history', () => {
  it('explains the session file and the stream of a stopped run, until they grow', async (context) => {
    const agent = createScriptedAgent(context, stall);
    const { home, run, listRuns, scanSession } = createWorkspace(agent);
    const flags = ['--on-stuck', 'abort', '--stall-timeout', '3s'];
    const { stdout } = await run('run', ...flags, '--', agent.program, ...STREAM_ARGS);
    const [record] = await listRuns();
    expect(record).toMatchObject({ status: 'ended', verdict: 'stuck', exitCode: 75, mode: 'abort' });
    expect((await run('history', record.id.slice(0, 15))).stdout).toMatch(/exit status 75.*Ended the run.*stalled/s);

    const { sessionId } = record.sessions[0];
    const [stream, sessionFile] = [join(home, 'copy.jsonl'), join(home, `.claude/projects/app/${sessionId}.jsonl`)];
    writeFileSync(stream, stdout);
    for (const path of [stream, sessionFile]) {
      const expected = { verdict: 'stuck', findings: [{ rule: 'stalled' }], actions: [{ type: 'end-run' }] };
      expect(await scanSession(path)).toMatchObject(expected);
    }
    expect(await scanSession(stream, '--no-history')).toMatchObject({ verdict: 'open', actions: [] });
    expect(await scanSession(stream, '--disable', 'stalled')).toMatchObject({ verdict: 'open' });

    const message = { id: 'last', content: [{ type: 'text', text: 'All tests pass.' }], stop_reason: 'end_turn' };
    const appendRecord = (path, fields) =>
      appendFileSync(path, `${JSON.stringify({ type: 'assistant', message, ...fields })}\n`);
    appendRecord(stream, { session_id: sessionId });
    appendRecord(sessionFile, { sessionId, timestamp: new Date().toISOString() });
    for (const path of [stream, sessionFile])
      expect(await scanSession(path)).toMatchObject({ verdict: 'clean', actions: [] });
  });

  it('shows a task that stuckwatch stopped as stopped', async (context) => {
    const agent = createScriptedAgent(context, async (agent) => {
      agent.init();
      await agent.waitFor('until [ -e never ]; do sleep 0.2; done');
    });
    const { home, run, scanSession } = createWorkspace(agent);
    const { stdout } = await run('run', '--on-stuck', 'kill', '--max-wait', '1s', '--', agent.program, ...STREAM_ARGS);
    writeFileSync(join(home, 'copy.jsonl'), stdout);
    expect(await scanSession(join(home, 'copy.jsonl'))).toMatchObject({
      tasks: [{ status: 'stopped' }],
      actions: [{ type: 'stop-task', rule: 'stuck-watch' }],
    });
  });

  it('keeps the last state of a run whose wrapper was killed', async (context) => {
    const agent = createScriptedAgent(context, stall);
    const { options, listRuns } = createWorkspace(agent);
    const { child } = startCli(['run', '--', agent.program, ...STREAM_ARGS], options);
    const record = await waitUntil(async () => (await listRuns()).find(({ sessions }) => sessions[0].sessionId));
    expect(record.status).toBe('running');
    child.kill('SIGKILL');
    await waitUntil(() => child.signalCode);
    expect(await listRuns()).toMatchObject([{ id: record.id, status: 'lost', exitCode: null }]);
  });

  it('stores concurrent runs in private files, with secrets masked', async () => {
    const { directory, run, listRuns } = createWorkspace();
    await Promise.all([0, 1, 2].map((code) => run('run', '--', 'sh', '-c', `exit ${code}`, '--token', 'hunter2-9fQx')));
    await run('run', '--no-history', '--', 'true');
    expect((await listRuns()).map(({ exitCode }) => exitCode).sort()).toEqual([0, 1, 2]);
    expect(statSync(directory).mode & 0o777).toBe(0o700);
    for (const name of readdirSync(directory)) {
      expect(statSync(join(directory, name)).mode & 0o777).toBe(0o600);
      expect(readFileSync(join(directory, name), 'utf8')).toContain('--token [REDACTED]');
    }
  });

  it('does not affect a run when it cannot be written', async () => {
    const { home, directory, run } = createWorkspace();
    mkdirSync(join(home, 'state'));
    writeFileSync(directory, '');
    const { code, stdout, stderr } = await run('run', '--', 'sh', '-c', 'sleep 0.5; echo out; exit 3');
    expect({ code, stdout }).toEqual({ code: 3, stdout: 'out\n' });
    expect(stderr).toMatch(/^stuckwatch: Cannot update the run history[^\n]*\n$/);
  });

  it('rejects an unknown run id', async () => {
    const { code, stderr } = await createWorkspace().run('history', '1999');
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('no run has the id "1999"') });
  });
});

it('is used by the library only with `history: true`', async (context) => {
  const { program, cwd, env } = createScriptedAgent(context, stall);
  const options = { command: ['true'], stdin: 'ignore' };
  const listRuns = async () => JSON.parse((await runCli(['history', '--format', 'json'])).stdout).runs;
  await supervise(options);
  expect(await listRuns()).toEqual([]);
  await supervise({
    ...options,
    ...{ command: [program, ...STREAM_ARGS], cwd, env: { ...process.env, ...env } },
    ...{ onStuck: 'abort', stallTimeout: '3s', history: true, stdout: new PassThrough().resume() },
  });
  expect(await listRuns()).toMatchObject([{ verdict: 'stuck' }]);
  expect((await scan()).sessions).toMatchObject([{ verdict: 'open' }]);
  expect((await scan(undefined, { history: true })).sessions).toMatchObject([{ verdict: 'stuck' }]);
});
