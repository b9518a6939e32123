import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.js';
import {
  type AgentRun,
  callShell,
  hangRequest,
  PASSIVE_MESSAGE,
  type RunOptions,
  replyText,
  runAgent,
  type ScriptStep,
  SERVER_PROJECT_FILES,
  WATCHER_COMMAND,
} from './index.js';

/** A smoke test whose `kill` ends npm but not the server, which keeps the command's output open. */
const NPM_GRANDCHILD_COMMAND =
  'npm start & PID=$!; timeout 60 sh -c "until [ -s port ]; do sleep 0.1; done"; kill $PID; echo smoke-ok';

export const getSession = (run: AgentRun) => run.report?.sessions[0];

interface NonResumingAgent {
  agent: 'codex' | 'opencode' | 'gemini';
  args?: string[];
  /** The step that starts a watcher without blocking the turn. */
  watcher: ScriptStep;
  /** The output formats for which a transcript is available. */
  outputs: NonNullable<RunOptions['output']>[];
}

/** Tests for every agent that does not resume when a task ends. */
export function defineNonResumingAgentTests({ watcher, outputs, ...setup }: NonResumingAgent) {
  function* abandonWait() {
    yield watcher;
    yield replyText(PASSIVE_MESSAGE);
    yield replyText('I checked CI myself, and it passed.');
  }

  test('report: an abandoned wait is reported, the exit status is preserved, and scan agrees', async () => {
    const run = await runAgent({ ...setup, stuckwatchArgs: [], script: abandonWait });
    expect(run.code, run.stderr).toBe(0);
    expect(getSession(run)).toMatchObject({ agent: setup.agent, sessionId: run.sessionId, verdict: 'abandoned' });
    expect(getSession(run)?.actions).toEqual([]);
    const scan = await runCli(['scan', '--format', 'json', '-'], { input: run.stdout });
    expect(JSON.parse(scan.stdout).sessions).toMatchObject([{ verdict: 'abandoned' }]);
    const defaultScan = await runCli(['scan', '--format', 'json'], { env: { HOME: run.sandbox.home } });
    expect(JSON.parse(defaultScan.stdout).sessions).toMatchObject([{ sessionId: run.sessionId, verdict: 'abandoned' }]);
  });

  test.for(['kill', 'abort'])('%s: an abandoned wait exits 75 and leaves nothing', async (mode) => {
    const run = await runAgent({ ...setup, stuckwatchArgs: ['--on-stuck', mode], script: abandonWait });
    expect(run.code, run.stderr).toBe(75);
    expect(getSession(run)?.verdict).toBe('abandoned');
    expect(run.leftoverProcesses).toEqual([]);
  });

  test.for(outputs)('restart: an abandoned wait is resumed, with %s output', async (output) => {
    const run = await runAgent({ ...setup, output, stuckwatchArgs: ['--on-stuck', 'restart'], script: abandonWait });
    expect(run.code, run.stderr).toBe(0);
    expect(run.report).toMatchObject({ run: { attempts: 2 }, sessions: [{ verdict: 'clean' }] });
    expect(run.requests).toHaveLength(3);
    expect(run.requests[2]?.history).toContain(PASSIVE_MESSAGE);
    expect(run.requests[2]?.input).toContain('stuckwatch');
    expect(run.stdout).toContain('I checked CI myself');
    expect(getSession(run)?.usage.tokens).toBe(3 * 1050);
    expect(run.leftoverProcesses).toEqual([]);
  });

  test('restart: a stalled model is resumed', async () => {
    const run = await runAgent({
      ...setup,
      // Start-up counts as silence too, and takes seconds on a busy machine.
      stuckwatchArgs: ['--on-stuck', 'restart', '--stall-timeout', setup.agent === 'codex' ? '6s' : '20s'],
      *script() {
        yield callShell('echo before-the-stall');
        yield hangRequest();
      },
    });
    expect(run.code, run.stderr).toBe(0);
    expect(run.report?.run?.attempts).toBeGreaterThan(1);
    expect(run.requests.at(-1)?.history).toContain('before-the-stall');
    expect(run.leftoverProcesses).toEqual([]);
  });

  function* runForegroundLoop() {
    // Codex would yield sooner. OpenCode notices a killed shell only at this timeout.
    yield callShell(WATCHER_COMMAND, { timeoutMs: 20_000 });
    yield replyText('I checked CI directly. It passed, and I merged.');
  }

  test.for(['kill', 'restart'])('%s: a foreground watcher is stopped, and the agent continues', async (mode) => {
    const run = await runAgent({
      ...setup,
      stuckwatchArgs: ['--on-stuck', mode, '--max-wait', '2s'],
      script: runForegroundLoop,
    });
    expect(run.code, run.stderr).toBe(0);
    expect(run.stdout).toContain('I merged');
    expect(getSession(run)?.actions).toContainEqual(expect.objectContaining({ type: 'stop-task' }));
    expect(run.leftoverProcesses).toEqual([]);
  });

  test('abort: a foreground watcher ends the run', async () => {
    const run = await runAgent({
      ...setup,
      stuckwatchArgs: ['--abort-on-stuck-watch', '--max-wait', '2s'],
      script: runForegroundLoop,
    });
    expect(run.code, run.stderr).toBe(75);
    expect(getSession(run)?.verdict).toBe('stuck');
    expect(run.leftoverProcesses).toEqual([]);
  });

  test('abort: a quiet build, and a loop that waits for one, outlast --max-wait untouched', async () => {
    const build = 'node -e "for (const end = Date.now() + 4000; Date.now() < end; ); console.log(\'OK\')"';
    const run = await runAgent({
      ...setup,
      stuckwatchArgs: ['--on-stuck', 'abort', '--max-wait', '1s'],
      *script() {
        yield callShell('node -e "setTimeout(() => {}, 3000)"');
        yield callShell(`${build} >build.log 2>&1 & until grep -q OK build.log; do sleep 0.5; done; touch built`, {
          timeoutMs: 60_000,
        });
      },
    });
    expect(run.code, run.stderr).toBe(0);
    expect(getSession(run)).toMatchObject({ verdict: 'clean', actions: [] });
    expect(existsSync(join(run.sandbox.project, 'built'))).toBe(true);
  });

  test('kill: a daemon that outlives a finished job is stopped, and the success kept', async () => {
    const run = await runAgent({
      ...setup,
      files: SERVER_PROJECT_FILES,
      stuckwatchArgs: ['--on-stuck', 'kill'],
      *script() {
        const daemon = `require('child_process').spawn('node', ['server.js'], { detached: true, stdio: 'ignore' }).unref()`;
        yield callShell(`node -e "${daemon}"; for i in $(seq 100); do [ -s port ] && break; sleep 0.1; done`);
      },
    });
    expect(run.code, run.stderr).toBe(0);
    expect(getSession(run)?.findings).toContainEqual(expect.objectContaining({ rule: 'orphaned-process' }));
    expect(run.leftoverProcesses).toEqual([]);
  });
}

/** For the agents whose tool call cannot return while any process holds its output. */
export function defineHeldPipeTests(agent: 'opencode' | 'gemini') {
  test.for(['events', 'text'] as const)(
    "kill: npm's grandchild is stopped in seconds, with %s output",
    async (output) => {
      const run = await runAgent({
        agent,
        output,
        files: SERVER_PROJECT_FILES,
        stuckwatchArgs: ['--on-stuck', 'kill'],
        *script() {
          yield callShell(NPM_GRANDCHILD_COMMAND);
        },
      });
      expect(run.code, run.stderr).toBe(0);
      expect(run.requests[1]?.input).toContain('smoke-ok');
      expect(run.requests[1]?.input).not.toMatch(/exceed/);
      expect(getSession(run)?.findings).toContainEqual(expect.objectContaining({ rule: 'orphaned-process' }));
      expect(run.leftoverProcesses).toEqual([]);
    },
  );
}
