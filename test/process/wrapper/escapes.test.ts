import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive, readProcess } from '../../../src/process/table.js';
import { CLI, waitUntil } from '../../support/cli.js';
import {
  buildFileWaitCommand,
  buildSleepCommand,
  createProcessFixture,
  isLinux,
  isProgramMissing,
  KILL_MODE_ARGS,
  REPORT_MODE_ARGS,
} from '../process-fixture.js';

/** Each starts a process that writes its pid to the file of the same name. */
const ESCAPE_COMMANDS = {
  background: `${buildSleepCommand('background')} &`,
  orphan: `( (${buildSleepCommand('orphan')} &) & )`,
  session: `node detach.cjs "${buildSleepCommand('session').replace('$$', '\\$\\$')}"`,
  ignoresSignals: `(trap '' TERM HUP INT; ${buildSleepCommand('ignoresSignals')} &)`,
  stopped: `(sh -c 'echo $$ >stopped; kill -STOP $$' &)`,
  respawner: `(sh -c 'trap "sleep 300 &" TERM; echo $$ >respawner; while :; do sleep 1; done' &)`,
  renamed: `(node -e 'process.title = "x".repeat(9999); fs.writeFileSync("renamed", process.pid + "\\n"); setTimeout(() => {}, 3e5)' &)`,
  noEnvironment: `(env -i PATH="$PATH" ${buildSleepCommand('noEnvironment')} &)`,
  noMarkers: `(ulimit -Sx 9 || ulimit -Sw 9; env -i PATH="$PATH" ${buildSleepCommand('noMarkers')} &) 2>/dev/null`,
};
const DETACH_SCRIPT = `require('child_process').spawn('sh', ['-c', process.argv[2]], { detached: true, stdio: 'ignore' }).unref()`;

// What each weaker containment is known to miss.
const CONTAINMENTS = [
  { fallback: '', undetected: [] as string[] },
  { fallback: 'markers', undetected: ['noMarkers'] },
  { fallback: 'ps', undetected: ['noMarkers', 'noEnvironment'] },
].filter(({ fallback }) => (fallback === 'ps' ? !isProgramMissing('ps') : isLinux));

const TERMINATIONS = {
  exit: { end: (_: number, dir: string) => writeFileSync(`${dir}/go`, 'go'), status: { code: 7 } },
  TERM: { end: (pid: number) => process.kill(pid, 'SIGTERM'), status: { signal: 'SIGTERM' } },
  KILL: { end: (pid: number) => process.kill(pid, 'SIGKILL'), status: { signal: 'SIGKILL' } },
  'group KILL': { end: (pid: number) => process.kill(-pid, 'SIGKILL'), status: { signal: 'SIGKILL' } },
};

describe.for(CONTAINMENTS)('with STUCKWATCH_FALLBACK=$fallback', ({ fallback, undetected }) => {
  const env = { STUCKWATCH_FALLBACK: fallback };

  test.for(Object.entries(TERMINATIONS))(
    '%s terminates all owned processes and no others',
    async ([termination, { end, status }]) => {
      const { dir, start, waitForPidFile, listFixtureProcesses } = createProcessFixture();
      writeFileSync(`${dir}/detach.cjs`, DETACH_SCRIPT);
      const escapes = Object.entries(ESCAPE_COMMANDS).filter(([name]) => !undetected.includes(name));
      const agent = `${escapes.map(([, script]) => script).join('\n')}\n${buildFileWaitCommand('go')}; exit 7`;
      // The wrapper shares its group with a neighbour, and inherits a child that it did not start.
      const caller = `(${buildSleepCommand('neighbour')} &); ${buildSleepCommand('prior')} & exec "$@"`;
      const run = start(['sh', '-c', caller, 'sh', CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', agent], {
        env,
        stdio: 'ignore',
      });
      await Promise.all(escapes.map(([name]) => waitForPidFile(name)));
      const otherFixture = createProcessFixture();
      otherFixture.start([CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', `(${buildSleepCommand('other')} &); read _`], {
        env,
      });
      otherFixture.start(['sh', '-c', buildSleepCommand('twin')]);
      const inGroup = [await waitForPidFile('neighbour'), await waitForPidFile('prior')];
      const bystanders = [await otherFixture.waitForPidFile('other'), await otherFixture.waitForPidFile('twin')];

      end(run.pid, dir);
      expect(await run.exited).toMatchObject(status);
      const listLeftovers = () =>
        listFixtureProcesses().filter(({ pid }) => !inGroup.some((entry) => entry.pid === pid));
      if (termination.endsWith('KILL')) await waitUntil(() => listLeftovers().length === 0);
      expect(listLeftovers()).toEqual([]);
      for (const bystander of termination === 'group KILL' ? bystanders : [...bystanders, ...inGroup]) {
        expect(isAlive(bystander)).toBe(true);
      }
    },
  );

  test('in report mode a KILL reaches the agent and nothing else', async () => {
    const { start, waitForPidFile } = createProcessFixture();
    const run = start(
      [CLI, ...REPORT_MODE_ARGS, '--', 'sh', '-c', `${buildSleepCommand('server')} & echo $$ >agent; wait`],
      { env },
    );
    const [agent, server] = [await waitForPidFile('agent'), await waitForPidFile('server')];
    const subreaper = await waitUntil(() => readProcess(agent.ppid));

    run.child.kill('SIGKILL');
    await waitUntil(() => !isAlive(agent) && !isAlive(subreaper));
    expect(isAlive(server)).toBe(true);
  });

  test('a nested run is terminated with the outer one', async () => {
    const { start, waitForPidFile, listFixtureProcesses } = createProcessFixture();
    const inner = [
      CLI,
      ...REPORT_MODE_ARGS,
      '--',
      'sh',
      '-c',
      `(${buildSleepCommand('server')} &); ${buildFileWaitCommand('server')}`,
    ];
    const run = start([CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', '"$@"; read _', 'sh', ...inner], { env });
    await waitForPidFile('server');
    run.child.stdin?.end('\n');
    await run.exited;
    expect(listFixtureProcesses()).toEqual([]);
  });
});

test('an agent that ignores TERM is killed after the grace, with all that it started', async () => {
  const { start, waitForPidFile, listFixtureProcesses } = createProcessFixture();
  const run = start([CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', `trap '' TERM; ${buildSleepCommand('server')} & wait`]);
  await waitForPidFile('server');
  run.child.kill('SIGTERM');
  expect(await run.exited).toMatchObject({ signal: 'SIGKILL' });
  expect(listFixtureProcesses()).toEqual([]);
});

test.runIf(isLinux)('terminates a process that repeatedly forks and exits', async () => {
  const { dir, start, read } = createProcessFixture();
  writeFileSync(`${dir}/hop`, '[ -e hop ] || exit; echo >>hops; sh hop &');
  // Each holds stderr open, so it closes only when the last one has exited.
  const ended = await start([CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', `sh hop; ${buildFileWaitCommand('hops')}`])
    .closed;
  expect(ended.code).toBe(0);
  expect(read('hops')).not.toBe('');
});

test.runIf(isLinux).for(['exits', 'is KILLed'])(
  'with the subreaper killed, markers still clean up when the wrapper %s',
  async (termination) => {
    const { start, waitForPidFile, listFixtureProcesses } = createProcessFixture();
    const agent = `(${buildSleepCommand('server')} &); echo ready; echo $PPID >subreaper; read _; echo after; read _; exit 7`;
    const run = start([CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', agent]);
    await Promise.all([waitForPidFile('server'), waitUntil(() => run.output.stdout)]);
    const subreaper = await waitForPidFile('subreaper');
    process.kill(subreaper.pid, 'SIGKILL');
    await waitUntil(() => !isAlive(subreaper));
    run.child.stdin?.write('\n');
    await waitUntil(() => run.output.stdout === 'ready\nafter\n');
    if (termination === 'exits') {
      run.child.stdin?.write('\n');
      // Older kernels report the status only to the parent.
      expect([7, 125]).toContain((await run.exited).code);
    } else {
      run.child.kill('SIGKILL');
    }
    await waitUntil(() => listFixtureProcesses().length === 0);
  },
);

test('an agent that immediately kills its parent is still terminated', async () => {
  const { start, listFixtureProcesses } = createProcessFixture();
  await start([CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', 'sleep 300 & kill -9 $PPID']).exited;
  expect(listFixtureProcesses()).toEqual([]);
});
