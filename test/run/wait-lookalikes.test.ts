// Healthy runs that resemble a hopeless or an overdue wait. Each must run to its end.
import { spawn } from 'node:child_process';
import { describe, test } from 'vitest';
import { waitUntil } from '../support/cli.js';
import { CLEAN_OUTCOME, runScripted, startScripted } from './scripted.js';

const WAIT = 'until grep -q OK build.log; do sleep 0.5; done';
/** Writes what the waiter needs, and then fails. */
const LATE_FAILURE = '(sleep 1; echo OK; exit 1) > build.log &';
const FAILURE = '(sleep 1; exit 1) > build.log &';
/** Sleeps exactly as the loop does, for longer than a proof takes. */
const DEPLOY = 'for host in $(seq 14); do sleep 0.5; done';
const FILES = {
  'deploy.sh': DEPLOY,
  'submit.sh': 'sleep 0.7; echo queued',
  'lint.sh': 'sleep 0.7; exit 1',
  'library.sh': `install() { ${DEPLOY}; }`,
  'worker.sh': 'sleep 7; echo OK >> build.log',
};
/** A queue outside the run, which opens the log only when it has finished. */
const QUEUE = 'sleep 7; echo OK >> build.log';
const createName = (label) => `${label}-${process.pid}`;
const runNode = (code) => `node -e '${code}'`;
const WRITE_LATER = 'setTimeout(() => { fs.appendFileSync("build" + ".log", "OK"); process.exit() }, 7000)';

/** A string step runs in the foreground. `{ task }` runs in the background, and with `isAwaited` to its end. */
async function runSteps(agent, { files, steps, command }) {
  agent.init();
  for (const [name, text] of Object.entries(files)) agent.writeFileSync(name, `${text}\n`, { mode: 0o755 });
  for (const step of steps) {
    if (typeof step === 'string') await agent.shell(step);
    else if (step.isAwaited) await agent.task(step.task).ended;
    else agent.task(step.task);
  }
  await agent.waitFor(command);
}

async function expectUntouched(context, options, { files, steps = [], command = WAIT, outside }) {
  const run = startScripted(context, options, runSteps, { data: { files: { ...FILES, ...files }, steps, command } });
  if (outside) {
    await waitUntil(() => run.output.stdout.includes("I'll wait"), 60_000);
    spawn('sh', ['-c', outside], { cwd: run.cwd });
  }
  const { outcome, stdout } = await run.done;
  context.expect(stdout).toContain('The task ended with 0.');
  context.expect(outcome).toEqual(CLEAN_OUTCOME);
}

describe.concurrent('at default limits', () => {
  test.for([
    // The wait has ended, although its producer failed.
    ['a sourced script after the loop', { steps: [LATE_FAILURE], command: `${WAIT}; source ./deploy.sh` }],
    ['a script piped to a shell', { steps: [LATE_FAILURE], command: `${WAIT}; cat deploy.sh | bash` }],
    ['a script with no #! line', { steps: [LATE_FAILURE], command: `${WAIT}; ./deploy.sh; true` }],
    ['evaluated text', { steps: [LATE_FAILURE], command: `${WAIT}; eval "$(cat deploy.sh)"` }],
    ['a function that shadows a program', { steps: [LATE_FAILURE], command: `. ./library.sh; ${WAIT}; install` }],
    ['a later loop', { steps: [LATE_FAILURE], command: `${WAIT}; ${DEPLOY}` }],
    ['a shell that replaces the waiter', { steps: [LATE_FAILURE], command: `${WAIT}; exec bash < deploy.sh` }],
    [
      'a sourced script after a test that cannot be evaluated',
      { steps: [LATE_FAILURE], command: 'until tail -1 build.log | grep -q "O.*K"; do sleep 0.5; done; . ./deploy.sh' },
    ],
    [
      'a sourced script that removes the flag',
      {
        files: { 'consume.sh': `sleep 1.5; rm ready; ${DEPLOY}` },
        steps: ['(sleep 1; touch ready; exit 1) &'],
        command: 'until [ -f ready ]; do sleep 0.5; done; source ./consume.sh',
      },
    ],
    [
      'a loop that ends on the failure message',
      {
        steps: ['(sleep 1; echo ERROR; exit 1) > build.log &'],
        command: 'until grep -qE "OK|ERROR" build.log; do sleep 6; done',
      },
    ],
    [
      'work after a follower that outlives its reader',
      {
        steps: ['touch build.log', LATE_FAILURE],
        command: 'grep -m1 OK <(tail -f build.log); . ./deploy.sh; pkill -P $$ tail; true',
      },
    ],
    [
      'a sourced script after a process search that found nothing',
      { command: `while pgrep -f "[x]${createName('absent')}"; do sleep 0.5; done; source ./deploy.sh` },
    ],
    [
      'a sourced script after a wait on a pid that has gone',
      { command: 'while kill -0 4194303 2>/dev/null; do sleep 0.5; done; source ./deploy.sh' },
    ],

    // The wait has not begun.
    [
      'a sourced retry before the loop',
      {
        files: { 'retry.sh': `${DEPLOY}; echo OK > build.log` },
        steps: [FAILURE],
        command: `source ./retry.sh; ${WAIT}`,
      },
    ],

    // What failed is not the producer.
    [
      'a submission beside a job that fails',
      { steps: ['sh submit.sh > build.log & sh lint.sh > lint.log &'], outside: QUEUE },
    ],
    [
      'a submission that its own shell reaped, before a job that fails',
      { steps: ['sh submit.sh > build.log & sleep 1', 'false &'], outside: QUEUE },
    ],
    [
      'a task that fails after its submission',
      { steps: [{ task: 'sh submit.sh > build.log && sh lint.sh', isAwaited: true }], outside: QUEUE },
    ],
    ['a submission whose filter fails', { steps: ['sh submit.sh | grep ERROR > build.log &'], outside: QUEUE }],
    ['a submission whose input ends by SIGPIPE', { steps: ['yes | sh submit.sh > build.log &'], outside: QUEUE }],
    [
      'a failed writer of a log that a submission shares',
      { steps: ['sh submit.sh > build.log', 'sh lint.sh >> build.log &'], outside: QUEUE },
    ],
    [
      'a failed writer of the same file name in another directory',
      { steps: [`mkdir old; cd old; ${FAILURE}`], outside: QUEUE },
    ],
    [
      'a submission after the failure, which does not name the file',
      { steps: [{ task: 'sh lint.sh > build.log', isAwaited: true }, 'sleep 0.2', 'sh submit.sh'], outside: QUEUE },
    ],
    [
      'a submission by the waiter itself',
      {
        steps: [{ task: 'sh lint.sh > build.log', isAwaited: true }, 'sleep 0.2'],
        command: `sh submit.sh; ${WAIT}`,
        outside: QUEUE,
      },
    ],

    // The producer failed, and something else can write the file.
    ['a worker that started before the producer', { steps: ['sh worker.sh &', 'sleep 1', FAILURE] }],
    [
      'a child that the producer left',
      { steps: ['(setsid -f sh worker.sh >/dev/null; sleep 1; exit 1) > build.log &'] },
    ],
    [
      'an idle daemon that does the work later',
      { steps: [`setsid -f ${runNode(`net.createServer().listen("queue.sock"); ${WRITE_LATER}`)}`, FAILURE] },
    ],
    [
      'another wait that then writes the file',
      {
        steps: ['until [ -f approved ]; do sleep 0.4; done && echo OK >> build.log &', FAILURE],
        outside: 'sleep 7; touch approved',
      },
    ],
    [
      'a writer outside the run that reopens the file',
      {
        steps: [FAILURE],
        outside: 'for step in 1 2 3 4 5 6 7 8; do sleep 1; echo . >> build.log; done; echo OK >> build.log',
      },
    ],
    [
      'a loop with a second way out',
      {
        steps: [FAILURE],
        command: 'until grep -q OK build.log || [ -f skip ]; do sleep 0.5; done',
        outside: 'sleep 7; touch skip',
      },
    ],
    [
      'a child that still writes the output file of its ended task',
      {
        steps: [{ task: '(sleep 7; echo OK) &', isAwaited: true }],
        command: 'until grep -q OK tasks/b3.output; do sleep 0.5; done',
      },
    ],

    // The pattern matches more than waiters.
    [
      'a search that matches a waiter which will end',
      {
        steps: [
          `${runNode(`setTimeout(() => {}, 7000, "${createName('train')}")`)} &`,
          { task: `while pgrep -f "[t]${createName('rain')}"; do sleep 0.5; done; echo ${createName('stage')}` },
        ],
        command: `while pgrep -f "[s]${createName('tage')}"; do sleep 0.5; done`,
      },
    ],
  ])('%s', ([, scenario], context) => expectUntouched(context, '--on-stuck kill', scenario));

  test('a subagent that repairs what the producer failed to build', async (context) => {
    async function script(agent, { FAILURE, WAIT }) {
      agent.init();
      await agent.shell(FAILURE);
      agent.emit({ type: 'system', subtype: 'task_started', task_id: 'a1', task_type: 'local_agent' });
      const wait = agent.shell(WAIT);
      await agent.sleep(7000);
      agent.appendFileSync('build.log', 'OK');
      agent.emit({ type: 'system', subtype: 'task_notification', task_id: 'a1', status: 'completed' });
      await wait;
      agent.finish('The build is repaired.');
    }
    const run = await runScripted(context, '--on-stuck kill', script, { data: { FAILURE, WAIT } });
    context.expect(run.outcome).toEqual(CLEAN_OUTCOME);
  });
});

describe.concurrent('past --max-wait', () => {
  test.for([
    [
      'a sourced script that sleeps as the loop does',
      { steps: [LATE_FAILURE], command: `${WAIT}; source ./deploy.sh` },
    ],
    [
      'a piped script after a test that cannot be evaluated',
      {
        steps: [LATE_FAILURE],
        command: 'until tail -1 build.log | grep -q OK; do sleep 0.5; done; cat deploy.sh | bash',
      },
    ],
    [
      'a writer outside the run that opens the log after the submission',
      { steps: ['sh submit.sh > build.log &'], outside: 'sleep 1; exec >> build.log; sleep 7; echo OK' },
    ],
    ['a quiet producer that detached itself', { steps: [`setsid -f ${runNode(WRITE_LATER)}`] }],
    [
      'a quiet job with a control socket',
      { steps: [`${runNode(`net.createServer().listen("control.sock"); ${WRITE_LATER}`)} &`] },
    ],
    [
      'a daemon with a quiet child',
      {
        steps: [
          `setsid -f ${runNode('net.createServer().listen("queue.sock"); child_process.exec("sh worker.sh", () => process.exit())')}`,
        ],
      },
    ],
    ['a quiet producer that started before a failed one', { steps: ['sh worker.sh &', 'sleep 1', FAILURE] }],
  ])('%s', ([, scenario], context) => expectUntouched(context, '--on-stuck kill --max-wait 2s', scenario));
});
