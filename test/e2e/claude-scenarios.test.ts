// Each stuck scenario, and the similar healthy scenario, on every supported Claude Code version.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  CLAUDE_VERSIONS,
  callShell,
  callTool,
  hangRequest,
  isAgentMissing,
  openSandbox,
  PASSIVE_MESSAGE,
  parseTaskId,
  replyHttpStatus,
  replyText,
  runAgent,
  SERVER_PROJECT_FILES,
  startSubagent,
  WATCHER_COMMAND,
} from '../harness/index.js';
import { waitUntil } from '../support/cli.js';

const KILL_ARGS = ['--on-stuck', 'kill', '--max-wait', '2s'];
const ABORT_ARGS = ['--abort-on-stuck-watch', '--max-wait', '2s'];
const background = { background: true };
const createSilentCommand = (ms, finalStatement = '') => `node -e 'setTimeout(() => { ${finalStatement} }, ${ms})'`;
const WAIT_FOR_BUILD = 'until grep -q "BUILD OK" build.log; do sleep 1; done';

const getOutcome = ({ code, report, leftoverProcesses }) => ({
  code,
  verdict: report.sessions[0].verdict,
  actions: report.sessions[0].actions.map(({ type, rule }) => `${type} ${rule}`),
  leftoverProcesses,
});
const CLEAN_OUTCOME = { code: 0, verdict: 'clean', actions: [], leftoverProcesses: [] };
const ABANDONED_OUTCOME = { code: 75, verdict: 'abandoned', leftoverProcesses: [] };
const createAbortedOutcome = (rule) => ({
  code: 75,
  verdict: 'stuck',
  actions: [`end-run ${rule}`],
  leftoverProcesses: [],
});
const createTaskStoppedOutcome = (rule) => ({
  code: 0,
  verdict: 'clean',
  actions: [`stop-task ${rule}`],
  leftoverProcesses: [],
});
const getFinding = (run, rule) => run.report.sessions[0].findings.find((candidate) => candidate.rule === rule);

function* waitOnStuckWatcher() {
  yield callShell(WATCHER_COMMAND, background);
  yield replyText(PASSIVE_MESSAGE);
}

for (const agent of CLAUDE_VERSIONS) {
  const killsTasksAtExit = agent === 'claude-2.1.231';
  const isCurrent = agent === 'claude';

  describe.skipIf(isAgentMissing(agent))(agent, () => {
    test('tasks that finish or are stopped cause no action', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ABORT_ARGS,
        *script() {
          yield callShell('sleep 1; echo built', background);
          const task_id = parseTaskId(yield callShell(WATCHER_COMMAND, background));
          // 2.1.123 can miss a shell that is still starting, which then really is left behind.
          yield callShell(createSilentCommand(500));
          yield callTool('TaskStop', { task_id });
          yield callShell(createSilentCommand(3000));
          yield replyText('The build finished.');
        },
      });
      expect(getOutcome(run)).toEqual(CLEAN_OUTCOME);
      expect(run.report.sessions[0].tasks.map(({ status }) => status)).toEqual(['completed', 'stopped']);
    });

    test('a silent subagent is not a stall', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: [...ABORT_ARGS, '--stall-timeout', '8s'],
        *script() {
          yield startSubagent(function* () {
            yield callShell(createSilentCommand(11_000));
          }, background);
          yield replyText("A subagent is running the slow check. I'll summarise once it reports.");
        },
      });
      expect(getOutcome(run)).toEqual(CLEAN_OUTCOME);
    });

    test('a quiet build is never stopped, and a CLI that kills it has not succeeded', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ABORT_ARGS,
        *script() {
          yield callShell(`${createSilentCommand(9000)} && touch built`, background);
          yield replyText("The build is running in the background. I'll continue once it completes.");
        },
      });
      expect(getOutcome(run)).toMatchObject(killsTasksAtExit ? ABANDONED_OUTCOME : CLEAN_OUTCOME);
      expect(existsSync(join(run.sandbox.project, 'built'))).toBe(!killsTasksAtExit);
    });

    test('a waiter is not stopped while its silent producer is alive', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ABORT_ARGS,
        *script() {
          yield callShell(`${createSilentCommand(12_000, 'console.log("BUILD OK")')} > build.log 2>&1 &`);
          yield callShell(WAIT_FOR_BUILD, background);
          yield replyText('Waiting for the build to finish.');
        },
      });
      expect(getOutcome(run)).toMatchObject(killsTasksAtExit ? ABANDONED_OUTCOME : CLEAN_OUTCOME);
    });

    test('a waiter whose producer has exited is hopeless, regardless of --max-wait', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ['--abort-on-stuck-watch'],
        *script() {
          yield callShell(`${createSilentCommand(300, 'process.exit(1)')} > build.log 2>&1 &`);
          yield callShell(WAIT_FOR_BUILD, background);
          yield replyText('Waiting for the build to finish.');
        },
      });
      if (killsTasksAtExit && getOutcome(run).verdict === 'abandoned')
        return expect(getOutcome(run)).toMatchObject(ABANDONED_OUTCOME);
      expect(getOutcome(run)).toEqual(createAbortedOutcome('hopeless-wait'));
      expect(getFinding(run, 'hopeless-wait').message).toContain('the producer of build.log');
    });

    test('a wait that matches only itself is hopeless', async () => {
      const pattern = `make release-${process.pid}`;
      const run = await runAgent({
        agent,
        stuckwatchArgs: ['--on-stuck', 'kill'],
        *script() {
          yield callShell(`while pgrep -f "${pattern}" >/dev/null; do sleep 1; done; echo over`, background);
          yield replyText(PASSIVE_MESSAGE);
        },
      });
      // The current version hides the tool's shell from pgrep, so there the loop ends by itself.
      expect(getOutcome(run)).toEqual(isCurrent ? CLEAN_OUTCOME : createTaskStoppedOutcome('hopeless-wait'));
    });

    test.each(['events', 'document', 'text'])('a stuck watch is aborted with %s output', async (output) => {
      const run = await runAgent({ agent, output, stuckwatchArgs: ABORT_ARGS, script: waitOnStuckWatcher });
      expect(getOutcome(run)).toEqual(createAbortedOutcome('stuck-watch'));
      expect(run.stderr).toMatch(/turn ended with 1 background task alive\n {2}\w+ \(no bound\): until/);
    });

    test('kill resumes the model, which can read the stop reason', async () => {
      let reason;
      const run = await runAgent({
        agent,
        stuckwatchArgs: KILL_ARGS,
        *script() {
          const output = /written to: (\S+\.output)/.exec(yield callShell(WATCHER_COMMAND, background))[1];
          yield replyText(PASSIVE_MESSAGE);
          reason = readFileSync(output, 'utf8');
        },
      });
      expect(getOutcome(run)).toEqual(createTaskStoppedOutcome('stuck-watch'));
      expect(reason).toMatch(/\[stuckwatch\] This command was stopped.*no bound/);
    });

    test.skipIf(killsTasksAtExit)('with no mode nothing is signalled, and the wait can still complete', async () => {
      const sandbox = await openSandbox({ agent, script: waitOnStuckWatcher });
      const { output, done } = sandbox.start({ stuckwatchArgs: ['--max-wait', '1s'] });
      await waitUntil(() => output.stderr.includes('--on-stuck kill would'), 60_000);
      await sandbox.run({ argv: ['sh', '-c', 'echo completed > ci.status'] });
      const run = await done;
      expect(getOutcome(run)).toEqual(CLEAN_OUTCOME);
      expect(getFinding(run, 'stuck-watch').resolved).toBe(true);
    });

    test('a foreground loop keeps its declared timeout, and is stuck once it moves to the background', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ABORT_ARGS,
        *script() {
          yield callShell(WATCHER_COMMAND, { timeoutMs: 4000 });
          yield replyText(PASSIVE_MESSAGE);
        },
      });
      expect(run.requests).toHaveLength(2);
      expect(getOutcome(run)).toMatchObject(killsTasksAtExit ? ABANDONED_OUTCOME : createAbortedOutcome('stuck-watch'));
    });

    test.skipIf(isCurrent)('polling an unbounded watcher for ever is stuck, although the turn never ends', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ['--on-stuck', 'kill', '--max-wait', '10s'],
        *script() {
          const poll = callTool('TaskOutput', {
            task_id: parseTaskId(yield callShell(WATCHER_COMMAND, background)),
            block: true,
            timeout: 300,
          });
          while ((yield poll).includes('<status>running'));
        },
      });
      expect(getOutcome(run)).toEqual(createTaskStoppedOutcome('stuck-watch'));
      expect(getFinding(run, 'poll-spin').lost.tokens).toBeGreaterThan(0);
    });

    test.each([
      ['Monitor', { description: 'CI', timeout_ms: 1_800_000, command: WATCHER_COMMAND }],
      ['ScheduleWakeup', { delaySeconds: 1500, reason: 'check CI', prompt: 'Check CI again' }],
    ])('%s is a declared deadline where it works, and abandoned where it is refused', async (name, input) => {
      const sandbox = await openSandbox({
        agent,
        *script() {
          yield callTool(name, input);
          yield replyText(PASSIVE_MESSAGE);
        },
      });
      const { child, output, done } = sandbox.start({ stuckwatchArgs: ABORT_ARGS });
      if (!isCurrent) return expect(getOutcome(await done)).toMatchObject(ABANDONED_OUTCOME);
      await waitUntil(() => output.stdout.includes('"type":"result"'), 60_000);
      // The test asserts that nothing happens, so there is no condition to wait for.
      await new Promise((resolve) => setTimeout(resolve, 4000));
      child.kill('SIGTERM');
      expect(getOutcome(await done)).toMatchObject({ verdict: 'open', leftoverProcesses: [] });
    });

    test('waiting for nothing is abandoned', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: KILL_ARGS,
        *script() {
          yield replyText("I've pushed the fix. I'll be notified when CI completes and will merge then.");
        },
      });
      expect(getOutcome(run)).toMatchObject(ABANDONED_OUTCOME);
    });

    const waitForPortCommand = 'for i in $(seq 100); do [ -s port ] && break; sleep 0.2; done';
    test.each([
      ['a background task', [callShell('node server.js', background), callShell(waitForPortCommand)]],
      ['the child of a killed npm', [callShell(`npm start & PID=$!; ${waitForPortCommand}; kill $PID`)]],
      ['a daemon', [callShell(`setsid nohup node server.js >/dev/null 2>&1 </dev/null & ${waitForPortCommand}`)]],
    ])('a server left as %s is stopped, and the run keeps its success', async (_, steps) => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ['--abort-on-stuck-watch'],
        files: SERVER_PROJECT_FILES,
        *script() {
          for (const step of steps) yield step;
          yield replyText('I fixed the bug and all tests pass.');
        },
      });
      expect(getOutcome(run)).toMatchObject({ code: 0, verdict: 'leftovers', leftoverProcesses: [] });
      const orphan = getFinding(run, 'orphaned-task') ?? getFinding(run, 'orphaned-process');
      expect(orphan.command).toBe(steps[0].command);
      if (orphan.pid) expect(orphan.ports).toEqual([Number(readFileSync(join(run.sandbox.project, 'port'), 'utf8'))]);
    });

    test('a model that never answers is a stall', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ['--on-stuck', 'kill', '--stall-timeout', '8s'],
        *script() {
          yield callShell('echo hello');
          yield hangRequest();
        },
      });
      expect(getOutcome(run)).toEqual(createAbortedOutcome('stalled'));
      expect(getFinding(run, 'stalled').message).toContain('waiting for the model');
    });

    test('an API error is a failure, with the exit status of the agent', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ['--on-stuck', 'kill'],
        env: { CLAUDE_CODE_MAX_RETRIES: '1' },
        *script() {
          for (;;) yield replyHttpStatus(529);
        },
      });
      expect(getOutcome(run)).toEqual({ code: 1, verdict: 'failed', actions: [], leftoverProcesses: [] });
    });

    test('restart resumes the same session, with the prompt from stdin, one document out and the cost of both', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ['--on-stuck', 'restart'],
        output: 'document',
        prompt: null,
        stdin: 'Merge it when CI passes',
        args: ['--append-system-prompt', 'HOUSE RULES'],
        *script() {
          yield replyText("I'll be notified when CI completes and will merge then.");
          yield callShell('echo merged');
          yield replyText('Merged.');
        },
      });
      expect(getOutcome(run)).toEqual({ ...CLEAN_OUTCOME, actions: ['resume abandoned-wait'] });
      expect(JSON.parse(run.stdout)).toMatchObject({ result: 'Merged.', session_id: run.report.sessions[0].sessionId });
      expect(run.requests[0].input).toContain('Merge it when CI passes');
      expect(run.requests[1].input).toMatch(/stuckwatch.*resumed.*saying that it waits/s);
      expect(run.requests[1].system).toContain('HOUSE RULES');
      const { usage } = JSON.parse(run.stdout);
      const lastAttemptTokens = usage.input_tokens + usage.output_tokens + usage.cache_read_input_tokens;
      expect(run.report.sessions[0].usage.tokens).toBe(lastAttemptTokens * 1.5);
      expect(run.sandbox.listSessionFiles()).toHaveLength(1);
    });

    test('an agent that keeps restarting its watcher exits 75', async () => {
      const run = await runAgent({
        agent,
        stuckwatchArgs: ['--on-stuck', 'restart', '--max-wait', '1s', '--max-restarts', '2'],
        *script() {
          for (;;) yield* waitOnStuckWatcher();
        },
      });
      expect(getOutcome(run)).toMatchObject({ code: 75, verdict: 'stuck', leftoverProcesses: [] });
      expect(getOutcome(run).actions).toEqual([
        'stop-task stuck-watch',
        'stop-task stuck-watch',
        'end-run stuck-watch',
      ]);
    });
  });
}
