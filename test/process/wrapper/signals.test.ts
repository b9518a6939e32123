import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readProcess } from '../../../src/process/table.js';
import { CLI, waitUntil } from '../../support/cli.js';
import { createProcessFixture, isLinux, isProgramMissing, REPORT_MODE_ARGS } from '../process-fixture.js';

const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2'] as const;

// Logs each signal. ALRM is relayed like the others, so its arrival shows that none is still in transit.
const AGENT_SCRIPT = `
  const { appendFileSync, writeFileSync } = require('fs');
  for (const signal of ${JSON.stringify(SIGNALS)}) process.on(signal, () => appendFileSync('log', signal + ' '));
  process.on('SIGALRM', () => setTimeout(() => process.exit(3), 200));
  process.stdin.on('data', (line) => appendFileSync('typed', line));
  writeFileSync('agent', process.pid + '\\n');
  console.log('ready');`;

describe.for(['', 'markers'])('with STUCKWATCH_FALLBACK=%s', (fallback) => {
  const env = { STUCKWATCH_FALLBACK: fallback };

  test.for(['the wrapper', 'its group'])('a signal to %s reaches the agent once', async (target) => {
    const { start, read } = createProcessFixture();
    const run = start([CLI, ...REPORT_MODE_ARGS, '--', 'node', '-e', AGENT_SCRIPT], { env });
    await waitUntil(() => run.output.stdout);
    for (const signal of SIGNALS) {
      process.kill(target === 'its group' ? -run.pid : run.pid, signal);
      await waitUntil(() => read('log').includes(signal));
    }
    process.kill(run.pid, 'SIGALRM');
    expect(await run.exited).toMatchObject({ code: 3 });
    expect(read('log')).toBe(`${SIGNALS.join(' ')} `);
  });

  test.skipIf(!isLinux || isProgramMissing('script') || isProgramMissing('bash'))(
    'in a terminal: typing, Ctrl-C, Ctrl-Z and fg',
    async () => {
      const { dir, start, read, waitForPidFile } = createProcessFixture();
      writeFileSync(`${dir}/agent.cjs`, AGENT_SCRIPT);
      const terminal = start(['script', '-qec', 'bash --norc -i', '/dev/null'], { env: { ...env, SHELL: '/bin/sh' } });
      const sendKeys = (keys: string) => terminal.child.stdin?.write(keys);
      sendKeys(`'${CLI}' ${REPORT_MODE_ARGS.join(' ')} -- node agent.cjs\n`);
      const agent = await waitForPidFile('agent');
      const wrapperPid = agent.pgid;

      sendKeys('\x03');
      await waitUntil(() => read('log'));
      // The same signal, but not from the terminal.
      process.kill(wrapperPid, 'SIGINT');
      await waitUntil(() => read('log').length >= 'SIGINT SIGINT '.length);

      sendKeys('\x1a');
      await waitUntil(() => terminal.output.stdout.includes('Stopped'));
      await waitUntil(() => readProcess(agent.pid)?.state === 'T');
      sendKeys('fg; echo $? >status\n');
      await waitUntil(() => readProcess(agent.pid)?.state !== 'T');
      sendKeys('hello\n');
      await waitUntil(() => read('typed') === 'hello\n');

      process.kill(wrapperPid, 'SIGALRM');
      expect(await waitUntil(() => read('status'))).toBe('3\n');
      expect(read('log')).toBe('SIGINT SIGINT ');
    },
  );
});

test.runIf(isLinux)('under nohup, SIGHUP terminates neither the wrapper nor the agent', async () => {
  const run = createProcessFixture().start([
    'nohup',
    CLI,
    ...REPORT_MODE_ARGS,
    '--',
    'sh',
    '-c',
    'echo ready; read line; echo $line',
  ]);
  await waitUntil(() => run.output.stdout);
  process.kill(-run.pid, 'SIGHUP');
  run.child.stdin?.end('alive\n');
  expect(await run.closed).toMatchObject({ code: 0, stdout: 'ready\nalive\n' });
});

test('after SIGTERM, leftovers do not get a second grace period', async () => {
  const { start, read } = createProcessFixture();
  const child = `(trap 'sleep 3; echo late >>log' TERM; echo ready | tee log; while :; do sleep 1; done) &`;
  const agent = ['sh', '-c', `${child} trap '' TERM; echo trapped; wait`];
  const run = start([CLI, 'run', '--on-stuck', 'kill', '--grace', '4s', '--', ...agent]);
  await waitUntil(() => run.output.stdout.includes('ready') && run.output.stdout.includes('trapped'));
  run.child.kill('SIGTERM');
  await run.exited;
  expect(read('log')).toBe('ready\n');
});
