import { describe, expect, test } from 'vitest';
import {
  callShell,
  isAgentMissing,
  openSandbox,
  PASSIVE_MESSAGE,
  replyHttpStatus,
  replyText,
  runAgent,
  WATCHER_COMMAND,
} from '../harness/index.js';
import { getSession } from '../harness/scenarios.js';
import { runCli } from '../support/cli.js';
import { startWatch } from '../watch/support.js';

const FINAL_MESSAGE = 'I checked CI directly. It passed, and I merged.';
/** Other output needs the session file, which is found through /proc. */
const OUTPUTS = process.platform === 'linux' ? (['events', 'text'] as const) : (['events'] as const);

function* runForegroundLoop() {
  yield callShell(WATCHER_COMMAND);
  yield replyText(FINAL_MESSAGE);
}

function* abandonWait() {
  yield callShell('echo started');
  yield replyText(PASSIVE_MESSAGE);
  yield replyText(FINAL_MESSAGE);
}

for (const agent of ['pi', 'copilot'] as const) {
  describe.skipIf(isAgentMissing(agent))(agent, () => {
    test('kill: a stuck loop is stopped, and the agent continues', async () => {
      const stuckwatchArgs = ['--on-stuck', 'kill', '--max-wait', '2s'];
      const run = await runAgent({ agent, stuckwatchArgs, script: runForegroundLoop });
      expect(run.code, run.stderr).toBe(0);
      expect(run.stdout).toContain(FINAL_MESSAGE);
      expect(run.report?.sessions).toMatchObject([
        {
          agent,
          sessionId: run.sessionId,
          verdict: 'clean',
          actions: [{ type: 'stop-task' }],
          usage: { tokens: 2100 },
        },
      ]);
      expect(run.leftoverProcesses).toEqual([]);
      const scan = await runCli(['scan', '--format', 'json'], { env: { HOME: run.sandbox.home } });
      expect(JSON.parse(scan.stdout).sessions).toMatchObject([{ agent, sessionId: run.sessionId }]);
    });

    test('abort: a stuck loop ends the run, and no process of the agent survives', async () => {
      const stuckwatchArgs = ['--on-stuck', 'abort', '--max-wait', '2s'];
      const run = await runAgent({ agent, stuckwatchArgs, script: runForegroundLoop });
      expect(run.code, run.stderr).toBe(75);
      expect(getSession(run)?.verdict).toBe('stuck');
      expect(run.leftoverProcesses).toEqual([]);
    });

    test.for(OUTPUTS)('restart: an abandoned wait is resumed, with %s output', async (output) => {
      const run = await runAgent({ agent, output, stuckwatchArgs: ['--on-stuck', 'restart'], script: abandonWait });
      expect(run.code, run.stderr).toBe(0);
      expect(run.report).toMatchObject({
        run: { attempts: 2 },
        sessions: [{ verdict: 'clean', usage: { tokens: 3 * 1050 } }],
      });
      expect(run.requests[2]?.history).toContain(PASSIVE_MESSAGE);
      expect(run.requests[2]?.input).toContain('stuckwatch');
    });

    test('--guard adds the rules, denies a loop, and blocks an abandoned wait once', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ['--guard'],
        *script() {
          yield callShell(WATCHER_COMMAND);
          yield replyText(PASSIVE_MESSAGE);
          yield replyText(PASSIVE_MESSAGE);
        },
      });
      expect(run.code, run.stderr).toBe(0);
      expect(`${run.requests[0]?.system}${run.requests[0]?.history}`).toContain('Give every wait a deadline');
      expect(run.requests.map(({ input }) => input).slice(1)).toEqual([
        expect.stringContaining('stuckwatch denied this command'),
        expect.stringContaining('stuckwatch (abandoned-wait)'),
      ]);
      expect(getSession(run)?.verdict).toBe('abandoned');
    });

    test.runIf(process.platform === 'linux')('watch --kill stops a stuck loop', async (context) => {
      const sandbox = await openSandbox({ agent, script: runForegroundLoop }, context);
      const watch = await startWatch(context, ['--kill', '--max-wait', '2s'], { env: { HOME: sandbox.home } });
      const { stdout, sessionId } = await sandbox.run();
      expect(stdout).toContain(FINAL_MESSAGE);
      expect(await watch.waitForEvent({ event: 'action' })).toMatchObject({ sessionId, survivors: [] });
    });
  });
}

test.skipIf(isAgentMissing('pi'))('pi: a final HTTP 429 exits 75, although pi exits 0', async () => {
  const run = await runAgent({
    agent: 'pi',
    files: { '~/.pi/agent/settings.json': JSON.stringify({ retry: { maxRetries: 1, baseDelayMs: 100 } }) },
    stuckwatchArgs: ['--on-stuck', 'kill'],
    *script() {
      for (;;) yield replyHttpStatus(429);
    },
  });
  expect(run.code, run.stderr).toBe(75);
  expect(getSession(run)).toMatchObject({ verdict: 'failed', error: { kind: 'quota' } });
});

test.skipIf(isAgentMissing('copilot'))('copilot: a turn that ended on a stuck task is woken by its kill', async () => {
  const run = await runAgent({
    agent: 'copilot',
    stuckwatchArgs: ['--on-stuck', 'kill', '--max-wait', '2s'],
    *script() {
      yield callShell(WATCHER_COMMAND, { background: true });
      yield replyText(PASSIVE_MESSAGE);
      yield replyText(FINAL_MESSAGE);
    },
  });
  expect(run.code, run.stderr).toBe(0);
  expect(run.stdout).toContain(FINAL_MESSAGE);
  expect(getSession(run)).toMatchObject({ verdict: 'clean', actions: [{ type: 'stop-task' }] });
  expect(run.leftoverProcesses).toEqual([]);
});
