import { describe, expect, test } from 'vitest';
import { callShell, callTool, isAgentMissing, parseTaskId, runAgent, WATCHER_COMMAND } from '../harness/index.js';
import { defineHeldPipeTests, defineNonResumingAgentTests, getSession } from '../harness/scenarios.js';

const watcher = callShell(WATCHER_COMMAND, { background: true });

describe.skipIf(isAgentMissing('gemini'))('Gemini CLI', () => {
  const sessionFileOutputs = process.platform === 'linux' ? (['document', 'text'] as const) : [];
  defineNonResumingAgentTests({ agent: 'gemini', watcher, outputs: ['events', ...sessionFileOutputs] });
  defineHeldPipeTests('gemini');

  test('report: polls that trip loop detection are a failure, although the CLI exits 0', async () => {
    const run = await runAgent({
      agent: 'gemini',
      stuckwatchArgs: [],
      *script() {
        const pid = Number(parseTaskId(yield watcher));
        for (;;) yield callTool('read_background_output', { pid });
      },
    });
    expect(run.code, run.stderr).toBe(0);
    expect(getSession(run)).toMatchObject({ verdict: 'failed', error: { kind: 'limit' } });
  });
});
