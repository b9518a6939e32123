import { describe, expect, test } from 'vitest';
import { callShell, isAgentMissing, openSandbox, WATCHER_COMMAND } from '../harness/index.js';
import { defineHeldPipeTests, defineNonResumingAgentTests } from '../harness/scenarios.js';
import { waitUntil } from '../support/cli.js';
import { startWatch } from '../watch/support.js';

describe.skipIf(isAgentMissing('opencode'))('OpenCode', () => {
  defineNonResumingAgentTests({
    agent: 'opencode',
    watcher: callShell(`(${WATCHER_COMMAND}) >ci.log 2>&1 &`),
    outputs: process.platform === 'linux' ? ['events', 'text'] : ['events'],
  });
  defineHeldPipeTests('opencode');

  test.runIf(process.platform === 'linux')('watch --kill finds a stuck loop in the store', async (context) => {
    function* script() {
      yield callShell(WATCHER_COMMAND);
    }
    const sandbox = await openSandbox({ agent: 'opencode', script }, context);
    const watch = await startWatch(context, ['--kill', '--max-wait', '2s'], { env: { HOME: sandbox.home } });
    sandbox.start({ output: 'text' });
    await waitUntil(() => sandbox.requests.length > 0, 60_000);
    expect(await watch.waitForEvent({ event: 'action' })).toMatchObject({ rule: 'stuck-watch', survivors: [] });
    expect(sandbox.listProcesses().filter(({ command }) => command.includes('ci.status'))).toEqual([]);
  });
});
