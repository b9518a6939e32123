// Waits that only the process table or a subagent's own log shows, on the real agent CLIs.
import { describe, expect, test } from 'vitest';
import {
  callShell,
  callTool,
  isAgentMissing,
  PASSIVE_MESSAGE,
  parseTaskId,
  replyText,
  runAgent,
  startSubagent,
  WATCHER_COMMAND,
} from '../harness/index.js';
import { getSession } from '../harness/scenarios.js';

const SHORT_WAIT = ['--on-stuck', 'kill', '--max-wait', '3s'];
const getActions = (run) => getSession(run)?.actions.map(({ type, rule }) => `${type} ${rule}`);

describe.concurrent('a subagent with text output', () => {
  const runSubagent = (context, ...steps) =>
    runAgent(
      {
        agent: 'claude',
        output: 'text',
        stuckwatchArgs: SHORT_WAIT,
        *script() {
          yield startSubagent(
            function* () {
              for (const step of steps) yield step;
            },
            { background: true },
          );
          yield replyText(PASSIVE_MESSAGE);
        },
      },
      context,
    );

  test('has its loop stopped', async (context) => {
    const run = await runSubagent(context, callShell(WATCHER_COMMAND));
    expect(run.code, run.stderr).toBe(0);
    expect(getActions(run)).toEqual(['stop-task stuck-watch']);
  });

  test('may wait for its own background task', async (context) => {
    const run = await runSubagent(
      context,
      callShell('sleep 10; echo completed > ci.status', { background: true }),
      callShell(WATCHER_COMMAND),
    );
    expect(run.code, run.stderr).toBe(0);
    expect(getActions(run)).toEqual([]);
  });
});

describe.skipIf(isAgentMissing('codex')).concurrent('a prompt on a terminal of Codex', () => {
  /** Sends `inputs` in a cycle until the command has exited. An empty input only polls. */
  const runPrompt = (context, inputs) =>
    runAgent(
      {
        agent: 'codex',
        files: { 'ask.sh': 'read name; read email; echo "saved $name"' },
        stuckwatchArgs: SHORT_WAIT,
        *script() {
          let result = yield callTool('exec_command', { cmd: 'sh ask.sh', tty: true, yield_time_ms: 1000 });
          const session_id = Number(parseTaskId(result));
          for (let index = 0; result.includes('session ID'); index++)
            result = yield callTool('write_stdin', {
              session_id,
              chars: inputs[index % inputs.length],
              yield_time_ms: 1000,
            });
        },
      },
      context,
    );

  test('is stopped if the model only polls', async (context) => {
    const run = await runPrompt(context, ['']);
    expect(getActions(run), run.stderr).toEqual(['stop-task stuck-watch']);
    expect(run.stderr).toContain('waits for input on a terminal');
  });

  test('is left alone if the model answers', async (context) => {
    const run = await runPrompt(context, ['', 'dev\n']);
    expect(getActions(run), run.stderr).toEqual([]);
    expect(run.requests.some(({ input }) => input.includes('saved dev'))).toBe(true);
  });
});

test.skipIf(isAgentMissing('opencode'))('jobs that hold a call of OpenCode through tee are one finding', async () => {
  const run = await runAgent({
    agent: 'opencode',
    stuckwatchArgs: ['--on-stuck', 'kill'],
    *script() {
      yield callShell('exec > >(tee log) 2>&1; (sleep 600 &); (sleep 601 &); echo started');
    },
  });
  expect(run.code, run.stderr).toBe(0);
  expect(run.requests[1]?.input).toContain('started');
  const findings = getSession(run)?.findings.filter(({ rule }) => rule === 'orphaned-process');
  expect(findings?.map(({ pids }) => pids?.length)).toEqual([2]);
  expect(run.leftoverProcesses).toEqual([]);
});
