import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { waitUntil } from '../support/cli.js';
import {
  CLEAN_OUTCOME,
  createRunEndedOutcome,
  createTaskStoppedOutcome,
  runScripted,
  startScripted,
} from './scripted.js';

const SHORT_WAIT_OPTIONS = '--on-stuck kill --max-wait 1s';
const DEFAULT_WAIT_OPTIONS = '--on-stuck kill';
const buildSilentCommand = (ms, then = '') => `node -e 'setTimeout(() => { ${then} }, ${ms})'`;
const LOOP = 'until [ -f ready ]; do sleep 0.3; done';

const FAILING_BUILD = `${buildSilentCommand(1000, 'process.exit(1)')} > build.log`;

async function runSetupThenWait(agent, { before, producer, command }) {
  agent.init();
  if (before) await agent.shell(before);
  if (producer) await agent.shell(producer);
  await agent.waitFor(command);
}

describe.concurrent('healthy waits are not stopped', () => {
  test.for([
    ['a quiet build', { command: buildSilentCommand(4000) }],
    ['a script that polls inside', { before: `printf 'sleep 1\\nsleep 1\\nsleep 2' > job.sh`, command: 'bash job.sh' }],
    ['a loop under a timeout', { command: `timeout 4 bash -c '${LOOP}'; true` }],
    ['the build before a loop', { command: `${buildSilentCommand(4000, 'fs.writeFileSync("ready", "")')} && ${LOOP}` }],
    [
      'the work after a loop',
      { before: '(sleep 0.5; touch ready) &', command: `${LOOP}; ${buildSilentCommand(5000)}` },
    ],
    ['a sleep after a loop', { before: '(sleep 1; touch ready) &', command: `${LOOP}; sleep 5` }],
    ['a producer that is only a shell', { before: '(sleep 5; touch ready) &', command: LOOP }],
    ['a producer that names no file', { before: `printf 'sleep 5; touch ready' > p.sh; sh p.sh &`, command: LOOP }],
    ['a producer in the same command', { command: `(sleep 5; touch ready) & ${LOOP}` }],
    [
      'a producer that left its session',
      { before: `setsid -f ${buildSilentCommand(5000, 'fs.writeFileSync("ready", "")')}`, command: LOOP },
    ],
    [
      'a slow loop whose producer has just succeeded',
      {
        before: '(sleep 1; echo OK) > build.log &',
        command: 'until grep -q OK build.log; do sleep 6; done',
        options: DEFAULT_WAIT_OPTIONS,
      },
    ],
    [
      'a slow loop whose target has just ended',
      {
        before: `${buildSilentCommand(2000, `"slow-${process.pid}"`)} &`,
        command: `while pgrep -f "[s]low-${process.pid}"; do sleep 7; done`,
        options: DEFAULT_WAIT_OPTIONS,
      },
    ],
    [
      'a slow loop whose producer has just removed its lock',
      {
        before: 'touch lock; (sleep 2; rm lock) > lock &',
        command: 'while [ -f lock ]; do sleep 7; done',
        options: DEFAULT_WAIT_OPTIONS,
      },
    ],
    [
      'a slow loop that sleeps before it probes',
      {
        before: 'echo OK > log & sleep 1',
        command: 'while sleep 6; do grep -q OK log && break; done',
        options: DEFAULT_WAIT_OPTIONS,
      },
    ],
    [
      'a loop that tests what it read before its sleep',
      {
        before: '(sleep 1; echo OK) > status &',
        command: 'until [ "$s" = OK ]; do s=$(cat status); sleep 3; done',
        options: DEFAULT_WAIT_OPTIONS,
      },
    ],
    [
      'a retry of a producer',
      {
        before: 'false > build.log & (sleep 5; echo OK >> build.log) &',
        command: 'until grep -q OK build.log; do sleep 0.3; done',
      },
    ],
    [
      'a process that really runs',
      {
        before: `${buildSilentCommand(5000, `"target-${process.pid}"`)} &`,
        command: `while pgrep -f "[t]arget-${process.pid}"; do sleep 0.3; done`,
      },
    ],
  ])('%s', async ([, data], context) => {
    const run = await runScripted(context, data.options ?? SHORT_WAIT_OPTIONS, runSetupThenWait, { data });
    context.expect(run.outcome).toEqual(CLEAN_OUTCOME);
    context.expect(run.stdout).toContain('The task ended with 0.');
  });

  test('a file that the agent only prepared, for something outside the run to write', async (context) => {
    const data = { before: 'echo pending > status', command: 'until grep -q done status; do sleep 0.3; done' };
    const run = startScripted(context, DEFAULT_WAIT_OPTIONS, runSetupThenWait, { data });
    await waitUntil(() => run.output.stderr.includes('turn ended'));
    spawn('sh', ['-c', 'sleep 4; echo done > status'], { cwd: run.cwd });
    context.expect((await run.done).outcome).toEqual(CLEAN_OUTCOME);
  });

  test('a file that a process outside the run holds open, after its first producer died', async (context) => {
    const data = {
      before: '(sleep 3; false) > build.log &',
      command: 'until grep -q OK build.log; do sleep 0.3; done',
    };
    const run = startScripted(context, DEFAULT_WAIT_OPTIONS, runSetupThenWait, { data });
    await waitUntil(() => run.read('build.log') !== undefined);
    spawn('sh', ['-c', 'exec >> "$0"; sleep 8; echo OK', join(run.cwd, 'build.log')]);
    context.expect((await run.done).outcome).toEqual(CLEAN_OUTCOME);
  });

  test('a watcher beside real work, and beside an agent that is busy with other things', async (context) => {
    const run = await runScripted(
      context,
      '--on-stuck abort --max-wait 1s',
      async (agent, { LOOP }) => {
        agent.init();
        const watcher = agent.task(LOOP);
        for (let step = 0; step < 6; step++) {
          agent.call('Edit', { step })('ok');
          await agent.sleep(500);
        }
        await agent.waitFor('node -e "setTimeout(() => {}, 3000)"');
        await agent.shell('touch ready');
        await watcher.ended;
        agent.finish('All done.');
      },
      { data: { LOOP } },
    );
    context.expect(run.outcome).toEqual(CLEAN_OUTCOME);
  });

  test('polls of a build that advances', async (context) => {
    const run = await runScripted(context, SHORT_WAIT_OPTIONS, async (agent) => {
      agent.init();
      const { id, ended } = agent.task('node -e "setTimeout(() => {}, 3000)"');
      for (let step = 0; step < 6; step++) {
        agent.call('TaskOutput', { task_id: id })(`<status>running</status> ${step}/6`);
        await agent.sleep(400);
      }
      await ended;
      agent.finish('Built.');
    });
    context.expect(run.outcome).toEqual(CLEAN_OUTCOME);
    context.expect(run.session.findings).toEqual([]);
  });
});

describe.concurrent('hopeless waits are stopped without --max-wait', () => {
  const waiter = `while pgrep -f "gone-${process.pid}" >/dev/null; do sleep 0.3; done`;
  test.for([
    [
      'a loop on the log of a dead producer',
      { before: `${FAILING_BUILD} &`, command: 'until grep -q OK build.log; do sleep 0.3; done' },
      'producer of build.log',
    ],
    [
      'a flag that a failed job never touched',
      { before: '(sleep 1; false && touch ready) &', command: LOOP },
      'producer of ready',
    ],
    [
      'a producer in the same command',
      {
        command: `${buildSilentCommand(4000, 'process.exit(1)')} > build.log & until grep -q OK build.log; do sleep 0.3; done`,
      },
      'producer of build.log',
    ],
    [
      'a follower',
      { before: `${FAILING_BUILD} &`, command: 'tail -f build.log | grep -m1 OK' },
      'producer of build.log',
    ],
    [
      'a slow loop that has seen all that its producer wrote',
      { before: `${FAILING_BUILD} &`, command: 'until grep -q OK build.log; do sleep 600; done' },
      'producer of build.log',
    ],
    [
      'a producer that a signal ended',
      {
        before: `sh -c 'sleep 1; kill -KILL $$' > build.log &`,
        command: 'until grep -q OK build.log; do sleep 0.3; done',
      },
      'producer of build.log',
    ],
    [
      'a producer whose output goes through tee',
      {
        before: `${buildSilentCommand(1000, 'process.exit(1)')} 2>&1 | tee build.log &`,
        command: 'until grep -q OK build.log; do sleep 0.3; done',
      },
      'producer of build.log',
    ],
    [
      'a producer that opens the file itself',
      {
        before: `echo 'exec > build.log; sleep 5; exit 1' > b.sh`,
        producer: 'sh b.sh &',
        command: 'until grep -q OK build.log; do sleep 0.3; done',
      },
      'producer of build.log',
    ],
    [
      'a loop with a sourced script still to come',
      { before: `${FAILING_BUILD} &`, command: 'until grep -q OK build.log; do sleep 0.3; done; source ./deploy.sh' },
      'producer of build.log',
    ],
    [
      'a loop in a subdirectory',
      {
        before: `mkdir app; cd app; ${FAILING_BUILD} &`,
        command: 'cd app && until grep -q OK build.log; do sleep 0.3; done',
      },
      'producer of app/build.log',
    ],
    ['a pattern that matches its own shell', { command: waiter }, 'only waiters match'],
  ])('%s', async ([, data, proof], context) => {
    const run = await runScripted(context, DEFAULT_WAIT_OPTIONS, runSetupThenWait, { data });
    context.expect(run.outcome).toEqual(createTaskStoppedOutcome('hopeless-wait'));
    context.expect(run.finding('hopeless-wait').message).toContain(proof);
  });

  test('a loop on the output of a task that has failed', async (context) => {
    const run = await runScripted(context, DEFAULT_WAIT_OPTIONS, async (agent) => {
      agent.init();
      const { id, ended } = agent.task('node -e "process.exit(1)"');
      await ended;
      await agent.waitFor(`until grep -q OK ${process.cwd()}/tasks/${id}.output; do sleep 0.3; done`);
    });
    context.expect(run.outcome).toEqual(createTaskStoppedOutcome('hopeless-wait'));
  });

  test('a loop on the output of a task that has succeeded, beside a daemon', async (context) => {
    const run = await runScripted(context, DEFAULT_WAIT_OPTIONS, async (agent) => {
      agent.init();
      await agent.shell('tail -f /dev/null &');
      const { id, ended } = agent.task('echo built');
      await ended;
      await agent.waitFor(`until grep -q OK ${process.cwd()}/tasks/${id}.output; do sleep 0.3; done`);
    });
    context.expect(run.finding('hopeless-wait').message).toContain('it reads the output file of task');
  });

  test('a loop on the pid of the agent', async (context) => {
    const run = await runScripted(
      context,
      DEFAULT_WAIT_OPTIONS,
      (agent) => agent.init() && agent.waitFor(`while kill -0 ${process.pid}; do sleep 0.3; done`),
    );
    context.expect(run.outcome).toEqual(createTaskStoppedOutcome('hopeless-wait'));
  });

  test('waiters that keep each other alive', async (context) => {
    const run = await runScripted(
      context,
      DEFAULT_WAIT_OPTIONS,
      async (agent, { name }) => {
        agent.init();
        const tasks = [1, 2].map(() => agent.task(`while pgrep -f ${name} >/dev/null; do sleep 0.3; done`));
        agent.finish("I'll wait for both to finish.");
        await Promise.all(tasks.map(({ ended }) => ended));
        agent.init();
        agent.finish('Done.');
      },
      { data: { name: `pair-${process.pid}` } },
    );
    context.expect(run.outcome).toMatchObject({ code: 0, verdict: 'clean', left: 0 });
    context.expect(run.session.tasks.map(({ status }) => status)).toEqual(['stopped', 'stopped']);
  });
});

describe.concurrent('unbounded waits', () => {
  test.for([
    ['a loop that prints continuously', { command: 'while true; do echo tick; sleep 0.2; done' }],
    ['a loop that ignores TERM', { command: `trap '' TERM; ${LOOP}` }],
    ['a follower', { before: 'touch log', command: 'tail -f log' }],
    [
      'a loop on the log of a producer that exited 0',
      { before: 'sleep 1 > build.log &', command: 'until grep -q OK build.log; do sleep 0.3; done' },
    ],
    ['a loop with work still to come', { command: `${LOOP}; make deploy` }],
  ])('%s is stopped after --max-wait', async ([, data], context) => {
    const run = await runScripted(context, `${SHORT_WAIT_OPTIONS} --grace 1s`, runSetupThenWait, { data });
    context.expect(run.outcome).toEqual(createTaskStoppedOutcome('stuck-watch'));
  });

  test('an idle daemon does not extend --max-wait', async (context) => {
    const data = { before: `setsid -f node -e 'net.createServer().listen("agent.sock")'`, command: LOOP };
    const run = await runScripted(context, SHORT_WAIT_OPTIONS, runSetupThenWait, { data });
    context.expect(run.outcome.actions[0]).toBe('stop-task stuck-watch');
  });

  test('only the stuck task is signalled: not a server of the run, nor an identical process outside it', async (context) => {
    const identicalProcess = spawn('bash', ['-c', LOOP], { cwd: process.env.HOME });
    context.onTestFinished(() => identicalProcess.kill());
    const run = await runScripted(
      context,
      SHORT_WAIT_OPTIONS,
      async (agent, { LOOP }) => {
        agent.init();
        const helper = agent.spawn('bash', ['-c', 'read line']);
        await agent.waitFor(LOOP);
        agent.writeFileSync('helper', String(helper.signalCode));
        helper.stdin.end();
      },
      { data: { LOOP } },
    );
    context.expect(run.outcome).toEqual(createTaskStoppedOutcome('stuck-watch'));
    context.expect([run.read('helper'), identicalProcess.signalCode]).toEqual(['null', null]);
  });

  test('the wait timer accumulates across instances that each have a timeout', async (context) => {
    const run = await runScripted(
      context,
      '--on-stuck abort --max-wait 2s',
      async (agent, { LOOP }) => {
        agent.init();
        for (;;) {
          const emitResult = agent.call('Bash', { command: LOOP, timeout: 1000 });
          await agent.sleep(1000);
          emitResult('Command timed out after 1s', undefined, true);
        }
      },
      { data: { LOOP } },
    );
    context.expect(run.outcome).toEqual(createRunEndedOutcome('stuck-watch'));
  });

  test('a quiet build is presumed healthy only up to --max-work', async (context) => {
    const run = await runScripted(context, `${SHORT_WAIT_OPTIONS} --max-work 2s`, runSetupThenWait, {
      data: { command: buildSilentCommand(80_000) },
    });
    context.expect(run.outcome).toEqual(createTaskStoppedOutcome('stalled'));
  });

  test('a longer declared deadline outlasts --max-work', async (context) => {
    const run = await runScripted(context, `${SHORT_WAIT_OPTIONS} --max-work 1s`, runSetupThenWait, {
      data: { command: `timeout 60 ${buildSilentCommand(4000)}` },
    });
    context.expect(run.outcome).toEqual(CLEAN_OUTCOME);
  });
});

test('an agent that gives up after its foreground wait was stopped is abandoned', async (context) => {
  async function waitThenGiveUp(agent, { command }) {
    agent.init();
    await agent.shell(command);
    agent.finish('The approval never arrived, so I could not merge.');
  }
  const run = await runScripted(context, SHORT_WAIT_OPTIONS, waitThenGiveUp, { data: { command: LOOP } });
  context.expect(run.outcome).toMatchObject({ code: 75, verdict: 'abandoned', actions: ['stop-task stuck-watch'] });
});
