import { randomUUID } from 'node:crypto';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { findConfigDirectory } from '../../src/agents/claude/session-registry.js';
import { detectAgentName } from '../../src/monitor/agent-process.js';
import { readEnvironment } from '../../src/process/inspect.js';
import { createJobEnvironment, createRunId, createRunVariable, encodeRunLimit } from '../../src/process/markers.js';
import { isAlive, listAllProcesses } from '../../src/process/table.js';
import { CLI, runCli, waitUntil } from '../support/cli.js';
import {
  buildFileWaitCommand,
  buildSleepCommand,
  createProcessFixture,
  isLinux,
  isProgramMissing,
  REPORT_MODE_ARGS,
} from './process-fixture.js';

/** A process fixture, with `ps` and `reap` restricted to its directory. */
function createReapFixture(env: NodeJS.ProcessEnv = {}) {
  const fixture = createProcessFixture();
  const runScopedCli = (args: string[], extraEnv?: NodeJS.ProcessEnv) =>
    runCli([...args, '--under', fixture.dir], { env: { ...env, ...extraEnv } });
  return {
    ...fixture,
    runScopedCli,
    listLeftovers: async (args: string[] = [], extraEnv?: NodeJS.ProcessEnv) =>
      JSON.parse((await runScopedCli(['ps', '--json', ...args], extraEnv)).stdout).processes,
    /** Runs `script` in report mode, so that its children outlive the run. */
    runAndLeak: (script: string, options: string[] = []) =>
      fixture.start([CLI, ...REPORT_MODE_ARGS, ...options, '--', 'sh', '-c', script], { env, stdio: 'ignore' }).exited,
    async spawnOrphan(name: string, variables: NodeJS.ProcessEnv, redirection = '') {
      await fixture.start(['sh', '-c', `${buildSleepCommand(name)} ${redirection} &`], {
        env: variables,
        stdio: 'ignore',
      }).exited;
      return fixture.waitForPidFile(name);
    },
    async getExitedPid() {
      const { pid, exited } = fixture.start(['true']);
      await exited;
      return String(pid);
    },
    /** Starts a process whose program name is `name`. */
    spawnFakeAgent(name: string) {
      symlinkSync(process.execPath, `${fixture.dir}/${name}`);
      return fixture.start([`${fixture.dir}/${name}`, '-e', 'process.stdin.resume()']);
    },
  };
}

const buildDaemonCommand = (name: string) => `${buildSleepCommand(name)} & ${buildFileWaitCommand(name)}`;
const getSortedPids = (rows: { pid: number }[]) => rows.map(({ pid }) => pid).sort();

describe.for(['', 'ps'])('with STUCKWATCH_FALLBACK=%s', (fallback) => {
  const it = test.skipIf(fallback === 'ps' && (isProgramMissing('ps') || isProgramMissing('lsof')));

  it('lists and terminates only the leftovers of an ended run', async () => {
    const { dir, runAndLeak, start, spawnOrphan, waitForPidFile, read, listLeftovers, runScopedCli } =
      createReapFixture({ STUCKWATCH_FALLBACK: fallback });
    const server = `net.createServer().listen(0, "127.0.0.1", function () { fs.writeFileSync("port", "" + this.address().port) })`;
    await runAndLeak(`node -e '${server}' & echo $! >server; ${buildFileWaitCommand('port')}`);
    start([CLI, ...REPORT_MODE_ARGS, '--', 'sh', '-c', `(${buildSleepCommand('supervised')} &); read _`], {
      env: { STUCKWATCH_FALLBACK: fallback },
    });
    const bystanders = [await waitForPidFile('supervised'), await spawnOrphan('unmarked', { CLAUDECODE: '1' })];
    const leftover = await waitForPidFile('server');

    const rows = await listLeftovers();
    expect(rows).toMatchObject([{ pid: leftover.pid, owner: 'stuckwatch', cwd: dir, ports: [Number(read('port'))] }]);
    expect(rows[0].rssBytes).toBeGreaterThan(1e6);
    expect((await runScopedCli(['ps'])).stdout).toMatch(
      new RegExp(`${leftover.pid} .* MB +${read('port')} .*\n.*\n +proof: carries the marker of run`),
    );

    const reaped = await runScopedCli(['reap', '--yes', '--json']);
    expect(reaped.code).toBe(0);
    expect(JSON.parse(reaped.stdout)).toMatchObject({ stopped: [{ pid: leftover.pid }], survivors: [] });
    expect([leftover, ...bystanders].map(isAlive)).toEqual([false, true, true]);
    expect(await listLeftovers()).toEqual([]);
  });
});

test('reap refuses without a terminal or --yes', async () => {
  const { runAndLeak, waitForPidFile, runScopedCli } = createReapFixture();
  await runAndLeak(buildDaemonCommand('left'));
  expect(await runScopedCli(['reap'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  expect(isAlive(await waitForPidFile('left'))).toBe(true);
});

test.skipIf(!isLinux || isProgramMissing('script')).for([
  ['y\n', false],
  ['\n', true],
] as const)('in a terminal, the answer %j decides', async ([answer, survives]) => {
  const { dir, runAndLeak, waitForPidFile, start } = createReapFixture();
  await runAndLeak(buildDaemonCommand('left'));
  const leftover = await waitForPidFile('left');
  const terminal = start(['script', '-qec', `'${CLI}' reap --under '${dir}'`, '/dev/null']);
  await waitUntil(() => terminal.output.stdout.includes('[y/N]'));
  terminal.child.stdin?.write(answer);
  expect((await terminal.exited).code).toBe(survives ? 1 : 0);
  expect(isAlive(leftover)).toBe(survives);
});

test("--run filters by run; --keep and the run's own --keep exempt processes", async () => {
  const { runAndLeak, waitForPidFile, listLeftovers, runScopedCli } = createReapFixture();
  await runAndLeak(`sleep 301 & echo $! >first; sleep 302 & echo $! >second; sleep 303 & echo $! >third`, [
    '--keep',
    '^sleep 303$',
  ]);
  await runAndLeak(buildDaemonCommand('other'));
  const all = await Promise.all(['first', 'second', 'third', 'other'].map(waitForPidFile));
  const [{ id }] = await listLeftovers();
  await runScopedCli(['reap', '--yes', '--run', id, '--keep', '^sleep 302']);
  expect(all.map(isAlive)).toEqual([false, true, true, true]);
});

test('terminates a leftover that ignores TERM, and the children that it starts on TERM', async () => {
  const { runAndLeak, runScopedCli, listFixtureProcesses } = createReapFixture();
  await runAndLeak(
    `sh -c 'trap "sleep 300 &" TERM; echo >up; while :; do sleep 1; done' & ${buildFileWaitCommand('up')}`,
  );
  expect((await runScopedCli(['reap', '--yes', '--grace', '500ms'])).code).toBe(0);
  expect(listFixtureProcesses()).toEqual([]);
});

test.runIf(isLinux)('a cleared environment does not hide a leftover', async () => {
  const { runAndLeak, waitForPidFile, listLeftovers } = createReapFixture();
  await runAndLeak(`env -i PATH="$PATH" ${buildDaemonCommand('left')}`);
  expect(getSortedPids(await listLeftovers())).toEqual([(await waitForPidFile('left')).pid]);
});

test('a durable job is never a leftover', async () => {
  const { spawnOrphan, getExitedPid, listLeftovers } = createReapFixture();
  await spawnOrphan('runner', createJobEnvironment('build', { OPENCODE: '1', OPENCODE_PID: await getExitedPid() }));
  expect(await listLeftovers()).toEqual([]);
});

test('ignores a run in another pid namespace', async () => {
  const { runShell, waitForPidFile, getExitedPid, listLeftovers } = createReapFixture();
  async function startOrphan(name, runId) {
    const limit = encodeRunLimit(runId);
    await runShell(
      `ulimit -Sx ${limit} || ulimit -Sw ${limit}; ${buildSleepCommand(name)} >/dev/null 2>&1 &`,
      createRunVariable(runId, []),
    );
    return waitForPidFile(name);
  }
  const local = (BigInt(`0x${createRunId()}`) & ~(0x3fffffn << 20n)) | (BigInt(await getExitedPid()) << 20n);
  await startOrphan('foreign', (local ^ (1n << 42n)).toString(16));
  const control = await startOrphan('local', local.toString(16));
  expect(getSortedPids(await listLeftovers())).toEqual([control.pid]);
});

test.skipIf(!isLinux || isProgramMissing('tmux'))(
  'a tmux server and all in it are spared, even with --under on one pane',
  async () => {
    const { dir, runAndLeak, waitForPidFile, listLeftovers, runScopedCli } = createReapFixture();
    const pane = createProcessFixture();
    writeFileSync(`${pane.dir}/script`, `(setsid ${buildSleepCommand('detached')} &); ${buildSleepCommand('typed')}`);
    await runAndLeak(
      `SHELL=/bin/sh tmux -f /dev/null -S '${dir}/socket' new -d -c '${pane.dir}' 'sh script'; ${buildDaemonCommand('server')}`,
    );
    const inside = [await pane.waitForPidFile('detached'), await pane.waitForPidFile('typed')];
    const server = await waitForPidFile('server');
    await runCli(['reap', '--yes', '--under', pane.dir]);
    await runScopedCli(['reap', '--yes']);
    expect([server, ...inside].map(isAlive)).toEqual([false, true, true]);
    expect((await listLeftovers()).map((row: { spared: string }) => row.spared)).toContain('in-use');
  },
);

describe("an agent's own evidence", () => {
  test.for([
    ['opencode', (pid: string) => ({ OPENCODE: '1', OPENCODE_PID: pid })],
    ['claude', (pid: string) => ({ CLAUDE_PID: pid, CLAUDE_CODE_SESSION_ID: randomUUID() })],
  ] as const)("%s's pid counts once it is dead", async ([owner, variables]) => {
    const { start, spawnOrphan, listLeftovers } = createReapFixture();
    const agent = start(['sleep', '300']);
    const inherited = variables(String(agent.pid));
    const leftover = await spawnOrphan('left', inherited);
    expect(await listLeftovers()).toEqual([]);
    agent.child.kill();
    await agent.exited;
    expect(await listLeftovers()).toMatchObject([{ pid: leftover.pid, owner }]);
    // The caller has the same variables, so they are not evidence.
    expect(await listLeftovers([], inherited)).toEqual([]);
  });

  test('a Codex thread does not count while an older Codex runs', async () => {
    const { spawnFakeAgent, spawnOrphan, listLeftovers } = createReapFixture();
    spawnFakeAgent('codex');
    await spawnOrphan('left', { CODEX_THREAD_ID: randomUUID() });
    expect(await listLeftovers()).toEqual([]);
  });

  test.runIf(isLinux)(
    "a Claude Code task's output file is evidence only if no process can have its session open",
    async ({ skip }) => {
      // A Claude Code with an unreadable environment might have the session open: another user's, or one that is exiting.
      const hasUnreadableEnvironment = (entry) =>
        detectAgentName(entry) === 'claude' && !findConfigDirectory(readEnvironment(entry.pid));
      skip(process.getuid() !== 0 && listAllProcesses().some(hasUnreadableEnvironment));
      const { dir, spawnFakeAgent, spawnOrphan, listLeftovers } = createReapFixture();
      const session = randomUUID();
      const tasks = `${dir}/claude-1000/-project/${session}/tasks`;
      for (const directory of [tasks, `${process.env.HOME}/.claude/sessions`])
        mkdirSync(directory, { recursive: true });
      const claude = spawnFakeAgent('claude');
      const registerSession = (sessionId: string) =>
        writeFileSync(`${process.env.HOME}/.claude/sessions/${claude.pid}.json`, JSON.stringify({ sessionId }));
      const leftover = await spawnOrphan('left', {}, `>${tasks}/b1.output 2>&1`);
      await spawnOrphan('reader', {}, `3<${tasks}/b1.output`);

      expect(await listLeftovers()).toEqual([]);
      registerSession(session);
      expect(await listLeftovers()).toEqual([]);
      registerSession(randomUUID());
      await expect.poll(() => listLeftovers(), { timeout: 30_000 }).toMatchObject([{ pid: leftover.pid, id: session }]);
    },
  );

  test('an agent started by an exited agent is not a leftover', async () => {
    const { dir, start, waitForPidFile, getExitedPid, listLeftovers } = createReapFixture();
    symlinkSync('/bin/sh', `${dir}/claude`);
    const env = { OPENCODE: '1', OPENCODE_PID: await getExitedPid() };
    await start(['sh', '-c', '"$@" &', 'sh', `${dir}/claude`, '-c', `${buildSleepCommand('tool')}; :`], { env }).exited;
    await waitForPidFile('tool');
    expect(await listLeftovers()).toEqual([]);
  });

  test('an interactive shell is spared, with what runs in it', async () => {
    const { start, waitForPidFile, getExitedPid, listLeftovers } = createReapFixture();
    const env = { OPENCODE: '1', OPENCODE_PID: await getExitedPid() };
    await start(['sh', '-c', 'echo "$0" | sh -i &', `${buildSleepCommand('typed')}; :`], { env, stdio: 'ignore' })
      .exited;
    await waitForPidFile('typed');
    expect(await listLeftovers()).toMatchObject([{ spared: 'in-use' }, { spared: 'in-use' }]);
  });
});

test('a command line is shown as text, without its secrets', async () => {
  const { start, waitForPidFile, getExitedPid, runScopedCli } = createReapFixture();
  const token = `ghp_${'a1B2'.repeat(9)}`;
  await start(['sh', '-c', `sh -c 'echo $$ >left; sleep 300; :' "$0" &`, `\x1b[2J${token}`], {
    env: { OPENCODE: '1', OPENCODE_PID: await getExitedPid() },
  }).exited;
  const { pid } = await waitForPidFile('left');
  for (const format of [[], ['--json']]) {
    const { stdout } = await runScopedCli(['ps', ...format]);
    expect(stdout).toContain(String(pid));
    expect(stdout).not.toContain(token);
    expect(stdout).not.toContain('\x1b');
  }
});

test.for([
  [['reap', '--keep', '('], '--keep'],
  [['reap', '--grace', 'soon'], '--grace'],
  [['ps', '--under', '/no/such/directory'], '--under'],
  [['ps', '--', '123'], '123'],
] as const)('%j is refused in one line', async ([[name, ...args], hint]) => {
  const { code, stderr } = await runCli([name, '--run', 'none', ...args]);
  expect([code, stderr.split('\n').length]).toEqual([2, 2]);
  expect(stderr).toContain(hint);
});
