// Waits that the command's text does not show, each with its healthy look-alikes.
import { spawn } from 'node:child_process';
import { describe, test } from 'vitest';
import { waitUntil } from '../support/cli.js';
import { CLEAN_OUTCOME, createTaskStoppedOutcome, startScripted } from './scripted.js';

const SHORT_WAIT = '--on-stuck kill --max-wait 2s';
const DEFAULT_LIMITS = '--on-stuck kill';
const LOOP = 'until [ -e approved ]; do sleep 0.5; done';
/** Its test cannot be evaluated from outside. */
const OPAQUE_LOOP = 'until ls | grep -q approved; do sleep 0.5; done';
/** Sleeps exactly as the loops do, for longer than --max-wait takes to expire. */
const COUNTED_LOOP = 'for host in $(seq 16); do sleep 0.5; done';
const SERVER = "require('node:net').createServer().listen(0, '127.0.0.1')";
const runNode = (code) => `node -e '${code}'`;
const QUIET_WORK = runNode('setTimeout(() => {}, 8000)');

async function waitAfterSetup(agent, { files = {}, setup, command, stdin }) {
  agent.init();
  for (const [name, text] of Object.entries(files)) agent.writeFileSync(name, `${text}\n`, { mode: 0o755 });
  if (setup) await agent.shell(setup);
  await agent.waitFor(command, { stdin });
}

/** `outside` runs beside the run. */
async function runScenario(context, options, { outside, ...data }) {
  const run = startScripted(context, options, waitAfterSetup, { data });
  if (outside) {
    const child = spawn('sh', ['-c', outside], { cwd: run.cwd });
    await waitUntil(() => child.exitCode !== null, 80_000);
  }
  return run.done;
}

async function expectStopped(context, options, rule, scenario, cause) {
  const { outcome, session } = await runScenario(context, options, scenario);
  context.expect(outcome.actions[0]).toBe(createTaskStoppedOutcome(rule).actions[0]);
  context.expect(outcome).toMatchObject({ code: 0, left: 0 });
  context.expect(session.findings.find((finding) => finding.rule === rule).message).toContain(cause);
}

async function expectUntouched(context, scenario) {
  const { outcome, stdout } = await runScenario(context, SHORT_WAIT, scenario);
  context.expect(stdout).toContain('The task ended with 0.');
  context.expect(outcome).toEqual(CLEAN_OUTCOME);
}

const createScript = (shell, text, command = './job.sh') => ({
  files: { 'job.sh': `#!/bin/${shell}\n${text}` },
  command,
});

describe.skipIf(process.platform !== 'linux').concurrent('a wait inside a script', () => {
  test.for([
    [
      'a loop after a bounded one',
      createScript('bash', `for n in 1 2; do sleep 0.5; done\n${OPAQUE_LOOP}\n${COUNTED_LOOP}`),
      'in job.sh',
    ],
    [
      'the second loop of a POSIX script',
      createScript('sh', `until [ -e job.sh ]; do sleep 1; done\n${OPAQUE_LOOP}`, 'sh job.sh | tee log'),
      'in job.sh',
    ],
    ['a sourced file', createScript('sh', LOOP, 'source ./job.sh'), 'a loop with no bound'],
    ['a nested shell', createScript('sh', LOOP, 'sh -c "$(cat job.sh)"; true'), 'a loop with no bound'],
    ['a follower', createScript('sh', 'LOG=job.sh; tail -f $LOG | grep ERROR'), 'tail -f job.sh'],
    [
      'a package script',
      { files: { 'package.json': JSON.stringify({ scripts: { check: LOOP } }) }, command: 'npm run check 2>&1 | tail' },
      'a loop with no bound',
    ],
  ])('is stopped at --max-wait: %s', ([, scenario, cause], context) =>
    expectStopped(context, SHORT_WAIT, 'stuck-watch', scenario, cause),
  );

  test('is stopped at once if the producer of the file in its argument has failed', (context) =>
    expectStopped(
      context,
      DEFAULT_LIMITS,
      'hopeless-wait',
      {
        ...createScript('bash', 'until grep -q OK "$1"; do sleep 0.5; done', './job.sh build.log'),
        setup: '(sleep 2; exit 1) > build.log &',
      },
      'the producer of build.log',
    ));

  test.for([
    ['a bounded loop after it', createScript('sh', `touch approved; ${OPAQUE_LOOP}; ${COUNTED_LOOP}`)],
    ['a bounded loop before it', createScript('sh', `${COUNTED_LOOP}; touch approved; ${LOOP}`)],
    ['quiet work after it', createScript('bash', `touch approved\n${OPAQUE_LOOP}\n${QUIET_WORK}`)],
    [
      'a branch that is not taken',
      createScript('sh', 'if [ -e flag ]; then while :; do sleep $DELAY; done; fi; sleep 8'),
    ],
    ['a producer that the script started', createScript('bash', `(sleep 8; touch approved) &\n${LOOP}`)],
    [
      'a heartbeat beside work',
      createScript('sh', 'while :; do sleep 0.5; done', `./job.sh & ${QUIET_WORK}; kill $!; sleep 1`),
    ],
    [
      'a timeout in an outer script',
      { files: { 'inner.sh': LOOP, 'job.sh': 'timeout 8 sh inner.sh; true' }, command: 'sh job.sh' },
    ],
    [
      'a parent program with a deadline',
      createScript('sh', LOOP, runNode('child_process.execFile("./job.sh", { timeout: 8000 }, () => {})')),
    ],
    [
      'a follower that ends by itself before more work',
      { files: { docker: '#!/bin/sh\nsleep 8' }, command: 'PATH=.:$PATH; docker logs -f build && touch published' },
    ],
  ])('is left alone with %s', ([, scenario], context) => expectUntouched(context, scenario));
});

describe.skipIf(process.platform !== 'linux').concurrent('a blocked process', () => {
  test.for([
    ['stdin', { command: 'grep TODO $FILES | sort', stdin: 'pipe' }, '`grep TODO` reads a stdin'],
    [
      'a lock that an idle server inherited',
      {
        files: { 'server.js': SERVER },
        setup: "flock build.lock sh -c 'node server.js &'",
        command: 'flock build.lock true',
      },
      'only the idle process',
    ],
  ])('is stopped before --max-wait: %s', ([, scenario, cause], context) =>
    expectStopped(context, DEFAULT_LIMITS, 'hopeless-wait', scenario, cause),
  );

  test('is stopped at --max-wait if its parent keeps its stdin open', (context) =>
    expectStopped(
      context,
      SHORT_WAIT,
      'stuck-watch',
      { command: runNode('child_process.exec("cat")') },
      '`cat` reads',
    ));

  test.for([
    ['a slow pipeline', { command: '(sleep 8; echo row) | sort | cat', stdin: 'pipe' }],
    ['a read with a timeout', { command: 'sh -c "bash -c \\"read -t \\$((4 + 4))\\""; true', stdin: 'pipe' }],
    [
      'a program that accepts keys while it works',
      { command: runNode('process.stdin.resume(); setTimeout(process.exit, 8000)'), stdin: 'pipe' },
    ],
    [
      'a lock whose holder sleeps in a script',
      { setup: "flock lock sh -c 'sleep 9; true' & sleep 0.5", command: 'flock lock true' },
    ],
    [
      'a lock whose holder is outside the run',
      {
        outside: 'flock lock sh -c "touch held; until [ -e begun ]; do sleep 0.2; done; sleep 8"',
        setup: 'timeout 60 sh -c "until [ -e held ]; do sleep 0.1; done"',
        command: 'touch begun; flock lock true',
      },
    ],
  ])('is left alone in %s', ([, scenario], context) => expectUntouched(context, scenario));
});
