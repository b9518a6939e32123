import { describe, expect, test } from 'vitest';
import {
  CODE_MODE_ARGS,
  callShell,
  callTool,
  isAgentMissing,
  parseTaskId,
  replyText,
  runAgent,
  runCode,
  SERVER_PROJECT_FILES,
  WATCHER_COMMAND,
} from '../harness/index.js';
import { defineNonResumingAgentTests, getSession } from '../harness/scenarios.js';

// Code mode is what Codex's own models use.
const setup = { agent: 'codex', args: CODE_MODE_ARGS } as const;
const watcher = callShell(WATCHER_COMMAND, { background: true });

describe.skipIf(isAgentMissing('codex'))('Codex', () => {
  defineNonResumingAgentTests({ ...setup, watcher, outputs: ['events', 'text'] });

  test.for(['events', 'text'] as const)('kill: a declared sleep is no stall, with %s output', async (output) => {
    const run = await runAgent({
      ...setup,
      output,
      stuckwatchArgs: ['--on-stuck', 'kill', '--stall-timeout', '6s'],
      *script() {
        yield callTool('clock.sleep', { duration_ms: 10_000 });
      },
    });
    expect(run.code, run.stderr).toBe(0);
    expect(run.requests[1]?.input).toContain('Sleep completed');
  });

  test.for(['events', 'text'] as const)(
    'kill: an endlessly polled watcher is stopped, with %s output',
    async (output) => {
      const run = await runAgent({
        ...setup,
        output,
        stuckwatchArgs: ['--on-stuck', 'kill', '--max-wait', '7s'],
        *script() {
          const poll = runCode(`text(await tools.write_stdin({ session_id: ${parseTaskId(yield watcher)} }))`);
          while (!(yield poll).includes('exit_code'));
          yield replyText('The watcher was stopped.');
        },
      });
      expect(run.code, run.stderr).toBe(0);
      expect(getSession(run)?.actions).toMatchObject([{ type: 'stop-task' }]);
      expect(run.leftoverProcesses).toEqual([]);
    },
  );

  test.for(['events', 'text'] as const)(
    'kill: a server is not stopped while tests use it, with %s output',
    async (output) => {
      const run = await runAgent({
        ...setup,
        output,
        files: SERVER_PROJECT_FILES,
        stuckwatchArgs: ['--on-stuck', 'kill', '--max-wait', '2s'],
        *script() {
          yield callShell('npm start', { background: true });
          const request = `fetch('http://127.0.0.1:' + fs.readFileSync('port')).then((reply) => console.log('HTTP', reply.status))`;
          yield callShell(`node -e "setTimeout(() => ${request}, 7000)"`, { timeoutMs: 30_000 });
        },
      });
      expect(run.code, run.stderr).toBe(0);
      expect(run.requests[2]?.input).toContain('HTTP 200');
    },
  );
});
