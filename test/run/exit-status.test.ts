import { expect, it, test } from 'vitest';
import { getExitStatus } from '../../src/run/exit-status.js';
import { runScripted } from './scripted.js';

test.each([
  ['abort', ['clean', 'leftovers', 'unknown'], 0, 0],
  ['abort', ['abandoned', 'clean'], 0, 75],
  ['kill', ['stuck'], 1, 75],
  ['restart', ['blocked'], 0, 75],
  ['kill', ['failed'], 0, 75],
  ['kill', ['failed'], 3, 3],
  ['report', ['blocked'], 0, 0],
] as const)('in %s mode, %j turns status %i into %i', (mode, verdicts, code, expectedCode) => {
  const result = { status: { code, signal: null }, stopReason: undefined, wasStopRequested: false };
  expect(getExitStatus(result, { mode, verdicts, hasLostOutput: false }).code).toBe(expectedCode);
});

test('an agent that a forwarded signal ended keeps that signal', () => {
  const result = { status: { code: null, signal: 'SIGINT' }, stopReason: undefined, wasStopRequested: true } as const;
  expect(getExitStatus(result, { mode: 'kill', verdicts: ['stuck'], hasLostOutput: false })).toEqual(result.status);
});

it.concurrent('restart does not resume a session that a denial blocked', async (context) => {
  const { outcome, stderr } = await runScripted(context, '--on-stuck restart', (agent) => {
    agent.init();
    agent.call('Bash', { command: 'git push' })('This command requires approval', undefined, true);
    agent.finish("I'll wait for it to finish.");
  });
  context.expect(outcome).toEqual({ code: 75, verdict: 'blocked', actions: [], left: 0 });
  context.expect(stderr).toContain('permission to use Bash');
});

it.concurrent('a session that stops in mid-turn fails a run whose last session is clean', async (context) => {
  const { code, report } = await runScripted(context, '--on-stuck abort', (agent) => {
    console.log(JSON.stringify({ type: 'system', subtype: 'init', session_id: 'first' }));
    agent.init();
    agent.finish('The bug is fixed.');
  });
  context.expect([code, ...report.sessions.map(({ verdict }) => verdict)]).toEqual([75, 'failed', 'clean']);
});
