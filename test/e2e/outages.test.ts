import { test } from 'vitest';
import { callShell, isAgentMissing, openSandbox, replyHttpStatus, replyText } from '../harness/index.js';

/** How each CLI is made to give up on the first error. OpenCode has no such setting. */
const WITHOUT_RETRIES = {
  claude: { env: { CLAUDE_CODE_MAX_RETRIES: '0' } },
  codex: { args: ['request', 'stream'].flatMap((kind) => ['-c', `model_providers.stand-in.${kind}_max_retries=0`]) },
  gemini: { files: { '.gemini/settings.json': JSON.stringify({ general: { maxAttempts: 1 } }) } },
};

for (const [agent, { args, ...options }] of Object.entries(WITHOUT_RETRIES)) {
  test.skipIf(isAgentMissing(agent)).concurrent(`${agent} is resumed after HTTP 500`, async (context) => {
    function* script() {
      yield callShell('echo step one');
      yield replyHttpStatus(500);
      yield replyText('Done.');
    }
    const sandbox = await openSandbox({ agent, script, ...options }, context);
    const run = await sandbox.run({ args, stuckwatchArgs: ['--on-stuck', 'restart'] });
    context.expect([run.code, run.report.run.attempts, run.report.sessions[0].verdict]).toEqual([0, 2, 'clean']);
  });
}

test
  .skipIf(isAgentMissing('gemini'))
  .concurrent('gemini gets its prompt again if its first request failed', async (context) => {
    function* script() {
      yield replyHttpStatus(500);
      yield replyText('Done.');
    }
    const sandbox = await openSandbox({ agent: 'gemini', script, ...WITHOUT_RETRIES.gemini }, context);
    const run = await sandbox.run({ prompt: 'Rename the module', stuckwatchArgs: ['--on-stuck', 'restart'] });
    context.expect([run.code, run.requests.length]).toEqual([0, 2]);
    context.expect(run.requests[1].input).toContain('Rename the module');
  });
