import { describe, expect, test } from 'vitest';
import { callShell, isAgentMissing, openSandbox, replyText, type Script } from '../harness/index.js';
import { CLI } from '../support/cli.js';

const BUILD_COMMAND = `for step in $(seq 20); do sleep 1; echo "[$step/20] built"; done`;

describe.skipIf(isAgentMissing('claude-2.1.231'))(
  'Claude Code 2.1.231, which kills background tasks when its turn ends',
  () => {
    test('starts a 20-second job, ends, and after a resume polls it to success', { timeout: 180_000 }, async () => {
      const polls: string[] = [];
      const sandbox = await openSandbox({
        agent: 'claude-2.1.231',
        *script() {
          // The job's last step waits for the resume, so that it outlives the first run on a machine of any speed.
          yield callShell(
            `"${CLI}" job start build -- sh -c '${BUILD_COMMAND}; until [ -e resumed ]; do sleep 0.1; done'`,
          );
          yield replyText('The build runs as the job "build".');
          yield callShell('touch resumed');
          do polls.push(yield callShell(`"${CLI}" job poll build --wait 5s`));
          while (polls.at(-1)?.includes('build: running'));
          yield replyText('The build succeeded.');
        },
      });
      const getStatus = async () =>
        JSON.parse((await sandbox.run({ argv: [CLI, 'job', 'status', 'build', '--json'] })).stdout);

      const first = await sandbox.run();
      expect(first.code).toBe(0);
      expect(await getStatus()).toMatchObject({ status: 'running' });

      const second = await sandbox.run({ resume: first.sessionId, prompt: 'Carry on' });
      expect(second).toMatchObject({ code: 0, leftoverProcesses: [] });
      expect(polls.at(-1)).toMatch(/build: completed after \w+, exit code 0, \[20\/20\]/);
      expect(polls.join('\n').match(/\[\d+\/20\] built/g)).toHaveLength(20);
      expect((await getStatus()).elapsedMs).toBeGreaterThanOrEqual(20_000);
    });
  },
);

describe.skipIf(isAgentMissing('claude-2.1.231'))('Claude Code with plain text output, as a job', () => {
  async function runAsJob(script: Script, ...options: string[]) {
    const sandbox = await openSandbox({ agent: 'claude-2.1.231', script });
    await sandbox.run({
      argv: [CLI, 'job', 'start', 'agent', ...options, '--', ...sandbox.buildCommand({ output: 'text' })],
    });
    const { stdout } = await sandbox.run({ argv: [CLI, 'job', 'poll', 'agent', '--wait', '70s', '--json'] });
    return JSON.parse(stdout);
  }

  test('has its verdict and usage read from its session file', async () => {
    const job = await runAsJob(function* () {
      yield callShell('sleep 2');
      yield replyText('All done.');
    });
    expect(job).toMatchObject({
      status: 'completed',
      output: 'All done.\n',
      agent: { name: 'claude', verdict: 'clean' },
    });
    expect(job.agent.tokens).toBeGreaterThan(0);
  });

  test('is stopped by --max-tokens', async () => {
    const job = await runAsJob(
      function* () {
        for (;;) yield callShell('sleep 1');
      },
      '--max-tokens',
      '3000',
    );
    expect(job).toMatchObject({ status: 'stopped', reason: expect.stringContaining('--max-tokens reached') });
  });
});
