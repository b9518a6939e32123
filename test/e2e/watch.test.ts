import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import {
  CODE_MODE_ARGS,
  callShell,
  isAgentMissing,
  openSandbox,
  PASSIVE_MESSAGE,
  parseTaskId,
  replyText,
  runCode,
  WATCHER_COMMAND,
} from '../harness/index.js';
import { createTempDirectory, waitUntil } from '../support/cli.js';
import { startWatch } from '../watch/support.js';

const KILL_ARGS = ['--kill', '--max-wait', '3s'];

function* waitOnWatcher() {
  yield callShell(WATCHER_COMMAND, { background: true });
  yield replyText(PASSIVE_MESSAGE);
  yield replyText('I looked myself, and CI has passed.');
}

const finishCi = (sandbox) => writeFileSync(join(sandbox.project, 'ci.status'), 'completed');
const waitForTurnEnd = (run) => waitUntil(() => run.output.stdout.includes('"type":"result"'), 60_000);
const watchHome = (context, sandbox, args) => startWatch(context, args, { env: { HOME: sandbox.home } });

for (const agent of ['claude', 'claude-2.1.123'] as const) {
  describe.skipIf(isAgentMissing(agent))(`watch and the real ${agent}`, () => {
    test('--kill unblocks the agent, and does not signal an unrelated process or another session with the same command', async (context) => {
      const [sandbox, otherSandbox] = await Promise.all(
        [1, 2].map(() => openSandbox({ agent, script: waitOnWatcher }, context)),
      );
      const watch = await watchHome(context, sandbox, KILL_ARGS);
      const otherRun = otherSandbox.start();
      await waitForTurnEnd(otherRun);
      const run = sandbox.start();
      await waitUntil(() => sandbox.requests.length > 0, 60_000);
      const unrelatedProcess = spawn('bash', ['-c', WATCHER_COMMAND], {
        cwd: sandbox.project,
        env: sandbox.env,
        detached: true,
        stdio: 'ignore',
      });
      const unrelatedExit = once(unrelatedProcess, 'exit');

      const { code, stdout, sessionId } = await run.done;
      expect([code, stdout.includes('CI has passed')]).toEqual([0, true]);
      expect(await watch.waitForEvent({ event: 'action' })).toMatchObject({
        sessionId,
        rule: 'stuck-watch',
        survivors: [],
      });
      expect(watch.getAlerts()).toEqual([`${sessionId} stuck-watch`]);
      for (const item of [sandbox, otherSandbox]) finishCi(item);
      expect(await unrelatedExit).toEqual([0, null]);
      expect((await otherRun.done).stdout).toContain('"status":"completed"');
    });

    test('copies of the session file and registry cause no signal, but the original file does even with an old mtime', async (context) => {
      const sandbox = await openSandbox({ agent, script: waitOnWatcher }, context);
      const run = sandbox.start();
      await waitUntil(
        () => sandbox.listSessionFiles().some((file) => readFileSync(file, 'utf8').includes('report back')),
        60_000,
      );
      const copy = { home: createTempDirectory() };
      for (const directory of ['.claude/projects', '.claude/sessions'])
        cpSync(join(sandbox.home, directory), join(copy.home, directory), { recursive: true });
      const copiedHomeWatch = await watchHome(context, copy, KILL_ARGS);
      expect((await copiedHomeWatch.waitForEvent({ event: 'warning' })).message).toContain('no live agent');
      const [original] = sandbox.listSessionFiles();
      const sameNameCopy = join(sandbox.home, '.claude/projects/-a-copy', basename(original));
      cpSync(original, sameNameCopy);
      const copiedFileWatch = await startWatch(context, [sameNameCopy, ...KILL_ARGS]);
      expect((await copiedFileWatch.waitForEvent({ event: 'warning' })).message).toContain('no live agent');
      expect(run.output.stdout).not.toContain('CI has passed');

      for (const file of sandbox.listSessionFiles()) utimesSync(file, 1e9, 1e9);
      await watchHome(context, sandbox, KILL_ARGS);
      expect((await run.done).stdout).toContain('CI has passed');
    });

    test('--kill does not stop the same loop while a detached producer is alive', async (context) => {
      function* script() {
        yield callShell('(sleep 10; echo completed > ci.status) > /dev/null 2>&1 &');
        yield* waitOnWatcher();
      }
      const sandbox = await openSandbox({ agent, script }, context);
      const watch = await watchHome(context, sandbox, KILL_ARGS);
      expect((await sandbox.run()).stdout).toContain('"status":"completed"');
      expect(watch.getAlerts()).toEqual([]);
    });
  });
}

describe.skipIf(isAgentMissing('claude-2.1.231'))('watch and a Claude Code that kills its tasks at exit', () => {
  test('the wait is abandoned, which its session file alone does not show', async (context) => {
    const sandbox = await openSandbox({ agent: 'claude-2.1.231', script: waitOnWatcher }, context);
    const watch = await watchHome(context, sandbox, []);
    const { sessionId } = await sandbox.run();
    await watch.waitForEvent({ rule: 'abandoned-wait' });
    const laterWatch = await watchHome(context, sandbox, ['--max-wait', '1s']);
    await laterWatch.waitForEvent({ rule: 'abandoned-wait' });
    for (const item of [watch, laterWatch]) expect(item.getAlerts()).toEqual([`${sessionId} abandoned-wait`]);
  });
});

describe.skipIf(isAgentMissing('codex'))('watch and the real Codex', () => {
  test('--kill stops an endlessly polled watcher', async (context) => {
    function* script() {
      const id = parseTaskId(yield callShell(WATCHER_COMMAND, { background: true }));
      const poll = runCode(`text(await tools.write_stdin({ session_id: ${id} }))`);
      while (!(yield poll).includes('exit_code'));
      yield replyText('The watcher was stopped.');
    }
    const sandbox = await openSandbox({ agent: 'codex', script }, context);
    const watch = await watchHome(context, sandbox, KILL_ARGS);
    const run = await sandbox.run({ args: CODE_MODE_ARGS });
    expect([run.code, run.stdout.includes('The watcher was stopped.')]).toEqual([0, true]);
    expect(await watch.waitForEvent({ event: 'action' })).toMatchObject({ sessionId: run.sessionId, survivors: [] });
  });
});

for (const agent of ['gemini', 'opencode'] as const) {
  test.skipIf(isAgentMissing(agent))(
    `--kill stops a loop that blocked the real ${agent} before watch started`,
    async (context) => {
      function* script() {
        yield callShell(WATCHER_COMMAND);
        yield replyText('The watcher was stopped.');
      }
      const sandbox = await openSandbox({ agent, script }, context);
      const log = join(sandbox.home, 'run.jsonl');
      sandbox.start({ argv: ['sh', '-c', 'exec "$@" > ~/run.jsonl', 'sh', ...sandbox.buildCommand()] });
      const isLooping = () => sandbox.listProcesses().some(({ command }) => command.includes('ci.status'));
      await waitUntil(isLooping, 60_000);
      await sleep(4000);
      const watch = await startWatch(context, [log, ...KILL_ARGS]);
      expect(await watch.waitForEvent({ event: 'action' })).toMatchObject({ rule: 'stuck-watch', survivors: [] });
      expect(isLooping()).toBe(false);
    },
  );
}
