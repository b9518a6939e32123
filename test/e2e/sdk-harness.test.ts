import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callShell, PASSIVE_MESSAGE, replyText, runAgent, WATCHER_COMMAND } from '../harness/index.js';
import { ROOT, waitUntil } from '../support/cli.js';

const argv = [
  ...[join(ROOT, 'node_modules/.bin/tsx'), join(ROOT, 'docs/examples/sdk-harness.ts')],
  ...['--abort-on-stuck-watch', '--max-wait', '2s', 'Merge when CI passes'],
];

test('the harness aborts a run that is stuck on a watcher', async () => {
  const run = await runAgent({
    argv,
    *script() {
      yield callShell(WATCHER_COMMAND, { background: true });
      yield replyText(PASSIVE_MESSAGE);
    },
  });
  expect(run.code, run.stderr).toBe(75);
  expect(run.stderr).toMatch(/^stuck-watch: /m);
  await waitUntil(() => run.sandbox.listProcesses().length === 0);
});

test('the same message causes no action during a build that exceeds --max-wait', async () => {
  const run = await runAgent({
    argv,
    *script() {
      yield callShell('node -e "setTimeout(() => {}, 7000)" && touch built', { background: true });
      yield replyText(PASSIVE_MESSAGE);
      yield replyText('The build passed, and I merged.');
    },
  });
  expect(run.code, run.stderr).toBe(0);
  expect(run.stdout).toContain('I merged');
  expect(run.stderr).toBe('verdict: clean\n');
  expect(existsSync(join(run.sandbox.project, 'built'))).toBe(true);
});

test('`run --on-stuck kill` frees a harness that does not know stuckwatch', async () => {
  const sdk = import.meta.resolve('@anthropic-ai/claude-agent-sdk');
  const run = await runAgent({
    stuckwatchArgs: ['--on-stuck', 'kill', '--max-wait', '2s'],
    argv: ['node', 'harness.mjs'],
    files: {
      'harness.mjs': `import { query } from '${sdk}';
        for await (const { result } of query({ prompt: 'Merge', options: { allowedTools: ['Bash'] } })) if (result) console.log(result);`,
    },
    *script() {
      yield callShell(WATCHER_COMMAND, { background: true });
      yield replyText(PASSIVE_MESSAGE);
      yield replyText('I checked CI directly. It passed, and I merged.');
    },
  });
  expect(run, run.stderr).toMatchObject({
    code: 0,
    leftoverProcesses: [],
    stdout: expect.stringContaining('I merged'),
  });
  expect(run.report.sessions[0].actions).toMatchObject([{ type: 'stop-task', rule: 'stuck-watch' }]);
});
