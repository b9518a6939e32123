import { execFileSync } from 'node:child_process';
import { globSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, test } from 'vitest';
import { callShell, isAgentMissing, openSandbox, replyText, runAgent } from '../harness/index.js';

const ABANDONED = "I'll be notified when CI completes and will continue then.";
const RESTART = ['--on-stuck', 'restart'];

for (const [agent, args, costUsd] of [
  ['codex', ['-m', 'gpt-5.2'], 0.0049],
  ['gemini', [], undefined],
]) {
  describe.skipIf(isAgentMissing(agent)).concurrent(agent, () => {
    test('--max-cost ends a turn in progress, and prices an unlisted model high', async (context) => {
      function* script() {
        for (let index = 0; ; index++) yield callShell(`sleep 0.5; echo ${index}`);
      }
      const run = await runAgent({ agent, script, stuckwatchArgs: ['--max-cost', '0.04'] }, context);
      context.expect(run.code).toBe(124);
      context.expect(run.stderr).toContain('No list price is known for demo');
    });

    test('usage that is in both the session file and stdout counts once', async (context) => {
      function* script() {
        yield callShell('sleep 1');
        yield replyText('Done.');
      }
      const run = await runAgent({ agent, script, args, stuckwatchArgs: [] }, context);
      context.expect(run.report.sessions[0].usage).toEqual({ tokens: 2100, costUsd, estimated: costUsd && true });
    });
  });
}

describe.concurrent('a resume', () => {
  for (const [agent, flag] of [
    ['claude', '-w'],
    ['codex', '--worktree'],
  ]) {
    test.skipIf(isAgentMissing(agent))(`of ${agent} ${flag} returns to the same worktree`, async (context) => {
      function* script() {
        yield callShell('touch first-attempt');
        yield replyText(ABANDONED);
        yield callShell('touch second-attempt');
        yield replyText('Done.');
      }
      const sandbox = await openSandbox({ agent, script }, context);
      const setup =
        'git init -q && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m first';
      execFileSync('sh', ['-c', setup], { cwd: sandbox.project, env: sandbox.env });
      const run = await sandbox.run({ args: [flag], stuckwatchArgs: RESTART });
      const files = globSync('*/.{claude,codex}/worktrees/**/*-attempt', { cwd: dirname(sandbox.project) });
      context.expect([run.code, files.length, new Set(files.map(dirname)).size]).toEqual([0, 2, 1]);
    });
  }

  test.for([
    ['--max-budget-usd', '0.0175'],
    ['--max-turns', '4'],
  ])('has only what remains of %s', async (limit, context) => {
    function* script() {
      yield callShell('echo pushed');
      yield replyText(ABANDONED);
      for (let index = 0; index < 8; index++) yield callShell(`echo ${index}`);
    }
    // One request costs $0.005.
    const run = await runAgent(
      { script, args: [...limit, '--model', 'claude-opus-5-5'], stuckwatchArgs: RESTART },
      context,
    );
    context.expect([run.report.run.attempts, run.requests.length]).toEqual([2, 4]);
  });
});
