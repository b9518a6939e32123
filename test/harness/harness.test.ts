import { describe, expect, test } from 'vitest';
import { waitUntil } from '../support/cli.js';
import { CODE_MODE_ARGS, callShell, isAgentMissing, openSandbox, replyText, runAgent, startSubagent } from './index.js';

describe.for([
  { agent: 'claude' },
  { agent: 'claude-2.1.123' },
  { agent: 'claude-2.1.231' },
  { agent: 'codex' },
  { agent: 'codex', args: CODE_MODE_ARGS },
  { agent: 'opencode' },
  { agent: 'gemini' },
] as const)('%j', (setup) => {
  test.skipIf(isAgentMissing(setup.agent))('runs a scripted command, and the model receives its output', async () => {
    const run = await runAgent({
      ...setup,
      *script() {
        yield callShell('echo $((6 * 7))-output');
        yield replyText('The job is done.');
      },
    });
    expect(run.code, run.stderr).toBe(0);
    expect(run.requests.map(({ input }) => input)).toEqual([
      expect.stringContaining('Do the job'),
      expect.stringContaining('42-output'),
    ]);
    expect(run.stdout).toContain('The job is done.');
  });
});

test('a subagent follows its own script', async () => {
  const run = await runAgent({
    *script() {
      yield startSubagent(function* () {
        yield replyText(`It printed ${yield callShell('echo $((6 * 7))-output')}`);
      });
    },
  });
  expect(run.requests.at(-1)?.input).toContain('It printed 42-output');
});

test('leftover processes are listed, and killed when the sandbox is disposed', async () => {
  const sandbox = await openSandbox({ *script() {} });
  await sandbox.run({ argv: ['sh', '-c', 'sleep 600 >/dev/null 2>&1 &'] });
  await waitUntil(() => sandbox.listProcesses()[0]?.command.startsWith('sleep 600'));
  await sandbox.dispose();
  expect(sandbox.listProcesses()).toEqual([]);
});
