import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRunId, createRunVariable, parseRunKeepPatterns } from '../../src/process/markers.js';
import { isAlive } from '../../src/process/table.js';
import { CLI, runCli, waitUntil } from '../support/cli.js';
import {
  buildFileWaitCommand,
  buildSleepCommand,
  createProcessFixture,
  isLinux,
  isProgramMissing,
  KILL_MODE_ARGS,
  REPORT_MODE_ARGS,
} from './process-fixture.js';

const FALLBACKS = ['', 'markers', 'ps'].filter((fallback) => (fallback === 'ps' ? !isProgramMissing('ps') : isLinux));

/** Starts the shell command `argv[2]` with the environment that a client writes to the file `request`. */
const SERVICE_MANAGER = `
  const fs = require('fs');
  if (process.argv[3]) process.title = process.argv[3];
  const timer = setInterval(() => {
    if (!fs.existsSync('request')) return;
    clearInterval(timer);
    const env = JSON.parse(fs.readFileSync('request', 'utf8'));
    require('child_process').spawn('sh', ['-c', process.argv[2]], { env, detached: true, stdio: 'ignore' });
    setTimeout(() => {}, 3e5);
  }, 20);`;
const SEND_REQUEST = `node -p 'JSON.stringify(process.env)' >draft; mv draft request; ${buildFileWaitCommand('application')}`;

function createManagerFixture() {
  const fixture = createProcessFixture();
  writeFileSync(`${fixture.dir}/manager.cjs`, SERVICE_MANAGER);
  const reap = (env = {}) => runCli(['reap', '--yes', '--under', fixture.dir], { env });
  return { ...fixture, reap };
}

describe.for(FALLBACKS)('a service manager outside the run, with STUCKWATCH_FALLBACK=%s', (fallback) => {
  const env = { STUCKWATCH_FALLBACK: fallback };
  const agent = `(${buildSleepCommand('leftover')} &); ${buildFileWaitCommand('leftover')}; ${SEND_REQUEST}`;

  test('run stops its own leftover and not the application', async () => {
    const { start, waitForPidFile, listFixtureProcesses, read } = createManagerFixture();
    start(['node', 'manager.cjs', `${buildSleepCommand('application')}; :`]);
    await start([CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', agent], { env }).exited;
    expect(isAlive(await waitForPidFile('application'))).toBe(true);
    expect(listFixtureProcesses().map(({ pid }) => pid)).not.toContain(Number(read('leftover')));
  });

  // Without /proc, `--under` starts lsof for every process of the user.
  test.skipIf(fallback === 'ps')('so does reap', async () => {
    const { start, waitForPidFile, reap } = createManagerFixture();
    start(['node', 'manager.cjs', `${buildSleepCommand('application')}; :`]);
    await start([CLI, ...REPORT_MODE_ARGS, '--', 'sh', '-c', agent], { env, stdio: 'ignore' }).exited;
    const processes = [await waitForPidFile('application'), await waitForPidFile('leftover')];
    await reap(env);
    expect(processes.map(isAlive)).toEqual([true, false]);
  });
});

test.runIf(isLinux)('reap spares an application that an external manager has daemonised', async () => {
  const { start, waitForPidFile, reap } = createManagerFixture();
  start(['node', 'manager.cjs', `${buildSleepCommand('application')} &`]);
  await start([CLI, ...REPORT_MODE_ARGS, '--', 'sh', '-c', SEND_REQUEST]).exited;
  const application = await waitForPidFile('application');
  await reap();
  expect(isAlive(application)).toBe(true);
});

test("reap spares an application that has a dead agent's variables from its manager", async () => {
  const { start, waitForPidFile, reap, runShell } = createManagerFixture();
  start(['node', 'manager.cjs', `${buildSleepCommand('application')}; :`]);
  await runShell(`export OPENCODE=1 OPENCODE_PID=$$; ${SEND_REQUEST}`);
  const application = await waitForPidFile('application');
  await reap();
  expect(isAlive(application)).toBe(true);
});

test.runIf(isLinux).for([
  ['another client', true],
  ['the run', false],
] as const)('a pm2 daemon of the run with an application of %s: spared is %s', async ([, isExternal]) => {
  const { start, runShell, waitForPidFile, waitForFile } = createManagerFixture();
  const script = `node manager.cjs "$0" 'PM2 v6.0.8: God Daemon' & : >started; ${isExternal ? '' : `${SEND_REQUEST};`} read _`;
  const run = start([CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', script, buildSleepCommand('application')]);
  await waitForFile('started');
  if (isExternal) await runShell(SEND_REQUEST);
  const application = await waitForPidFile('application');
  run.child.stdin?.end('\n');
  await run.exited;
  expect(isAlive(application)).toBe(isExternal);
});

describe.skipIf(!isLinux || isProgramMissing('tmux')).for(['', 'markers'])(
  'tmux, with STUCKWATCH_FALLBACK=%s',
  (fallback) => {
    async function startTmuxRun(extraCommand = ':') {
      const fixture = createProcessFixture();
      const tmux = (...words) => spawnSync('tmux', ['-S', 'socket', ...words], { cwd: fixture.dir, encoding: 'utf8' });
      onTestFinished(() => void tmux('kill-server'));
      const script = `tmux -f /dev/null -S socket new -d 'echo $$ >own; exec sleep 300'; ${extraCommand}; : >ready; read _`;
      const run = fixture.start([CLI, ...KILL_MODE_ARGS, '--', 'sh', '-c', script], {
        env: { STUCKWATCH_FALLBACK: fallback },
      });
      await fixture.waitForFile('ready');
      const endRun = () => {
        run.child.stdin?.end('\n');
        return run.exited;
      };
      return { ...fixture, tmux, run, endRun, ownPane: await fixture.waitForPidFile('own') };
    }

    test("a server with only the run's sessions is stopped", async () => {
      const { endRun, listFixtureProcesses } = await startTmuxRun(
        "tmux -S socket new-session -d -s second 'sleep 300'",
      );
      await endRun();
      expect(listFixtureProcesses()).toEqual([]);
    });

    test.for(['exit', 'SIGKILL'])("on %s, another client's session is spared and the run's is stopped", async (end) => {
      const { tmux, run, endRun, waitForPidFile, ownPane } = await startTmuxRun();
      tmux(
        'new',
        '-d',
        '-s',
        'person',
        `(trap '' HUP; ${buildSleepCommand('detached')} &); ${buildSleepCommand('pane')}`,
      );
      const bystanders = [await waitForPidFile('pane'), await waitForPidFile('detached')];
      if (end === 'exit') await endRun();
      else run.child.kill('SIGKILL');
      await waitUntil(() => !isAlive(ownPane));
      await waitUntil(() => tmux('ls', '-F', '#{session_name}').stdout === 'person\n');
      expect(bystanders.map(isAlive)).toEqual([true, true]);
    });

    test("the run's session is spared if another client is attached to it", async () => {
      const { tmux, start, endRun, ownPane } = await startTmuxRun();
      start(['tmux', '-S', 'socket', '-C', 'attach']);
      await waitUntil(() => tmux('list-clients').stdout);
      await endRun();
      expect(isAlive(ownPane)).toBe(true);
    });
  },
);

test.for([[[]], [[/-/]], [[/Gradle/i, /a,b\/c%/su, /plain/]]])(
  'the run variable preserves the patterns %s',
  ([keep]) => {
    const runId = createRunId();
    expect(parseRunKeepPatterns(runId, createRunVariable(runId, keep))).toEqual(keep);
  },
);
