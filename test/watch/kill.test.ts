import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, openSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { createScriptedAgent, STREAM_ARGS } from '../run/scripted.js';
import { waitUntil } from '../support/cli.js';
import { appendToLog, startWatch } from './support.js';

const LOOP = 'until [ -e done ]; do sleep 0.2; done';
const KILL_ARGS = ['--kill', '--max-wait', '2s'];

/** Starts a scripted agent, unwrapped, as `AGENT > run.jsonl` or with another `redirect`. */
function startAgent(context, script, { data = { command: LOOP }, redirect = '> run.jsonl', name = 'claude.mjs' } = {}) {
  const agent = createScriptedAgent(context, script, data);
  const program = join(agent.cwd, name);
  renameSync(agent.program, program);
  const env = { ...process.env, ...agent.env };
  const child = spawn('sh', ['-c', `"$@" ${redirect}`, 'sh', program, ...STREAM_ARGS], { cwd: agent.cwd, env });
  const log = join(agent.cwd, 'run.jsonl');
  const waitForTurnEnd = () => waitUntil(() => agent.read('run.jsonl')?.includes('"result"'));
  const waitForTaskExit = async () =>
    (await waitUntil(() => /The task ended with (\w+)/.exec(agent.read('run.jsonl') ?? '')))[1];
  /** Makes the wait condition true. Resolves to `'0'` if the task had not been stopped. */
  const satisfyWait = () => {
    appendToLog(join(agent.cwd, 'done'), '');
    return waitForTaskExit();
  };
  return { ...agent, env, child, log, waitForTurnEnd, waitForTaskExit, satisfyWait };
}

const waitScript = (agent, { command }) => agent.init() && agent.waitFor(command);
const getActions = (watch) => watch.getEvents().filter(({ event }) => event === 'action');

describe.skipIf(process.platform !== 'linux')('watch --kill', { concurrent: true }, () => {
  test.for(['> run.jsonl', '| tee run.jsonl'])(
    'stops the task of AGENT %s, and not identical commands',
    async (redirect, context) => {
      const [agent, other] = [startAgent(context, waitScript, { redirect }), startAgent(context, waitScript)];
      await Promise.all([agent.waitForTurnEnd(), other.waitForTurnEnd()]);
      // The same command, in the same directory, writing to the task's output file.
      const output = openSync(join(agent.cwd, 'tasks/b3.output'), 'a');
      const duplicate = spawn('bash', ['-c', LOOP], {
        cwd: agent.cwd,
        env: agent.env,
        detached: true,
        stdio: ['ignore', output, output],
      });
      const duplicateExit = once(duplicate, 'exit');
      const watch = await startWatch(context, [agent.log, ...KILL_ARGS]);
      expect(await watch.waitForEvent({ event: 'action' })).toMatchObject({
        type: 'stop-task',
        taskId: 'b3',
        survivors: [],
      });
      expect(await agent.waitForTaskExit()).toBe('null');
      expect(agent.read('tasks/b3.output')).toContain('[stuckwatch] This command was stopped.');
      appendToLog(join(agent.cwd, 'done'), '');
      expect([await duplicateExit, await other.satisfyWait()]).toEqual([[0, null], '0']);
    },
  );

  test('without it, nothing is stopped', async (context) => {
    const agent = startAgent(context, waitScript);
    const watch = await startWatch(context, [agent.cwd, '--max-wait', '1s', '--metrics', '0']);
    await watch.waitForEvent({ rule: 'stuck-watch' });
    await waitUntil(async () => (await watch.fetchMetric('lost_seconds_total')) > 3);
    expect(await agent.satisfyWait()).toBe('0');
  });

  test('a copy of a live log leads to no signal, and says why', async (context) => {
    const agent = startAgent(context, waitScript);
    await agent.waitForTurnEnd();
    const copy = join(agent.cwd, 'copy.jsonl');
    copyFileSync(agent.log, copy);
    const watch = await startWatch(context, [copy, ...KILL_ARGS]);
    const { message } = await watch.waitForEvent({ event: 'warning' });
    expect(message).toBe('Task b3 was not stopped: no live agent on this machine provably writes this log.');
    expect(await agent.satisfyWait()).toBe('0');
  });

  test('a harness that is only named after the agent is not taken for it', async (context) => {
    const agent = startAgent(context, waitScript, { name: 'claude-fleet.mjs' });
    const watch = await startWatch(context, [agent.cwd, ...KILL_ARGS]);
    expect((await watch.waitForEvent({ event: 'warning' })).message).toContain('no live agent');
    expect(await agent.satisfyWait()).toBe('0');
  });

  test('a log that is wrong about what a task runs leads to no signal', async (context) => {
    const agent = startAgent(context, async (agent, { command }) => {
      agent.init();
      agent.mkdirSync('tasks');
      agent.writeFileSync('work.sh', `${command}; echo 'The task ended with 0' >> run.jsonl`);
      agent.spawn('bash', ['-c', 'exec sh work.sh > tasks/b9.output'], { detached: true });
      agent.call('Bash', { command: 'tail -f x.log', run_in_background: true })('', { backgroundTaskId: 'b9' });
      agent.finish("I'll wait for it to finish.");
      await agent.forever();
    });
    await agent.waitForTurnEnd();
    const watch = await startWatch(context, [agent.log, ...KILL_ARGS, '--max-work', '3s']);
    expect((await watch.waitForEvent({ event: 'warning' })).message).toContain('no process is provably its own');
    expect(await agent.satisfyWait()).toBe('0');
  });

  test.for([
    ['a task', 'sleep 8; touch done', false],
    ['a process that has left the agent', '(sleep 8; touch done) > /dev/null 2>&1 &', true],
    ['a daemon in another directory', 'D=$PWD; cd /; setsid sh -c "sleep 8; touch $D/done" > /dev/null 2>&1 &', true],
  ] as const)('spares a loop whose producer is %s', async ([, producer, detaches], context) => {
    async function script(agent, { command, producer, detaches }) {
      agent.init();
      await (detaches ? agent.shell(producer) : agent.task(producer));
      await agent.waitFor(command);
    }
    const agent = startAgent(context, script, { data: { command: LOOP, producer, detaches } });
    const watch = await startWatch(context, [agent.cwd, ...KILL_ARGS]);
    expect(await agent.waitForTaskExit()).toBe('0');
    expect(watch.getEvents().filter(({ event, severity }) => event === 'action' || severity === 'error')).toEqual([]);
  });

  test('stops a hopeless wait without waiting for --max-wait', async (context) => {
    const agent = startAgent(context, async (agent, { command }) => {
      agent.init();
      await agent.task('false && echo ok > done').ended;
      await agent.waitFor(command);
    });
    const watch = await startWatch(context, [agent.cwd, '--kill']);
    expect(await watch.waitForEvent({ event: 'action' })).toMatchObject({ rule: 'hopeless-wait' });
    expect(await agent.waitForTaskExit()).toBe('null');
  });

  test.for([
    ['stops', 'exit 1', 'null'],
    ['spares', 'exit 0', '0'],
  ])('%s a wait on a job that ended with %s before the wait began', async ([, exit, expected], context) => {
    async function script(agent, { command, exit }) {
      agent.init();
      // A stream has no timestamps, so `watch` can date the job only if it is already following the log.
      await agent.shell('until [ -e watching ]; do sleep 0.2; done; sleep 2');
      await agent.shell(`(until [ -e seen ]; do sleep 0.2; done; ${exit}; touch done) > /dev/null 2>&1 &`);
      await agent.shell('sleep 4; : > seen; sleep 1');
      await agent.waitFor(command);
    }
    const agent = startAgent(context, script, { data: { command: LOOP, exit } });
    await startWatch(context, [agent.cwd, '--kill']);
    appendToLog(join(agent.cwd, 'watching'), '');
    await agent.waitForTurnEnd();
    if (expected === '0') await setTimeout(6000).then(agent.satisfyWait);
    expect(await agent.waitForTaskExit()).toBe(expected);
  });

  test('spares what --keep names', async (context) => {
    const agent = startAgent(context, waitScript);
    const watch = await startWatch(context, [agent.cwd, ...KILL_ARGS, '--keep', 'until.*done']);
    expect((await watch.waitForEvent({ event: 'warning' })).message).toContain('kept');
    expect(await agent.satisfyWait()).toBe('0');
  });

  test('stops at most --max-kills times if the agent keeps restarting the wait', async (context) => {
    const agent = startAgent(context, async (agent, { command }) => {
      for (;;) {
        agent.init();
        await agent.waitFor(command);
      }
    });
    const watch = await startWatch(context, [agent.cwd, ...KILL_ARGS, '--max-kills', '2']);
    expect((await watch.waitForEvent({ event: 'warning' })).message).toContain('--max-kills');
    expect(getActions(watch)).toHaveLength(2);
  });

  test('never ends the agent itself', async (context) => {
    const agent = startAgent(context, (agent) => agent.init() && agent.forever());
    const watch = await startWatch(context, [agent.cwd, '--kill', '--stall-timeout', '1s']);
    expect((await watch.waitForEvent({ event: 'warning' })).message).toContain('watch never ends an agent');
    expect([watch.getAlerts().length, agent.child.exitCode]).toEqual([1, null]);
  });

  test('an agent that exits is evaluated once, and never reported as stalled', async (context) => {
    const agent = startAgent(context, async (agent, { command }) => {
      agent.init();
      agent.task(command);
      agent.finish("I'll wait for it to finish.");
      await agent.forever();
    });
    const watch = await startWatch(context, [agent.cwd, '--metrics', '0', '--max-wait', '1s', '--stall-timeout', '1s']);
    await watch.waitForEvent({ rule: 'stuck-watch' });
    const { pid } = agent.left().find(({ command }) => /^node .*claude\.mjs/.test(command));
    process.kill(pid, 'SIGKILL');
    await watch.waitForEvent({ rule: 'abandoned-wait' });
    expect(await watch.fetchMetric('sessions{verdict="abandoned"}')).toBe(1);
    expect(await watch.fetchMetric('live_tasks{bound="none"}')).toBe(0);
    expect(watch.getAlerts().map((alert) => alert.split(' ')[1])).toEqual(['abandoned-wait', 'stuck-watch']);
  });
});
