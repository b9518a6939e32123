import { describe, expect, test } from 'vitest';
import { callShell, isAgentMissing, PASSIVE_MESSAGE, replyText, runAgent, WATCHER_COMMAND } from '../harness/index.js';
import { runCli } from '../support/cli.js';

/** OpenClaw takes half a minute of CPU to start. */
const timeoutMs = 400_000;

describe.skipIf(isAgentMissing('openclaw'))('OpenClaw', { timeout: timeoutMs }, () => {
  test('kill: an abandoned wait exits 75, although OpenClaw exits 0; --guard denies a loop; scan agrees', async () => {
    const run = await runAgent({
      agent: 'openclaw',
      timeoutMs,
      stuckwatchArgs: ['--on-stuck', 'kill', '--guard'],
      *script() {
        yield callShell(WATCHER_COMMAND);
        yield callShell('sleep 600; echo built', { background: true });
        yield replyText(PASSIVE_MESSAGE);
      },
    });
    expect(run.code, run.stderr).toBe(75);
    const expected = {
      agent: 'openclaw',
      sessionId: JSON.parse(run.stdout).meta.agentMeta.sessionId,
      verdict: 'abandoned',
      // Stdout names no command, so this is from the store.
      tasks: [{ command: 'sleep 600; echo built' }],
      usage: { tokens: 3 * 1050 },
    };
    expect(run.report?.sessions).toMatchObject([expected]);
    expect(run.leftoverProcesses).toEqual([]);
    expect(run.requests[0]?.system).toContain('Give every wait a deadline');
    expect(run.requests[1]?.input).toContain('stuckwatch denied this command');
    const scan = await runCli(['scan', '--format', 'json'], { env: { HOME: run.sandbox.home } });
    expect(JSON.parse(scan.stdout).sessions).toMatchObject([expected]);
  });
});
