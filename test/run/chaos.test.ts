import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CLI, waitUntil } from '../support/cli.js';
import { createScriptedAgent, STREAM_ARGS } from './scripted.js';

const RUN_COUNT = 50;
const FAULTS = ['none', 'agent killed', 'wrapper killed', 'wrapper terminated', 'stdout closed', 'report unwritable'];
const LOOP = 'until [ -f ready ]; do sleep 1; done';

async function leakProcesses(agent, { LOOP }) {
  agent.init();
  await agent.shell('setsid -f sleep 600; (trap "" TERM; exec sleep 600) &');
  agent.writeFileSync('pid', String(process.pid));
  await agent.waitFor(LOOP);
}

test(`${RUN_COUNT} concurrent runs with random faults leak no process, kill no unrelated one and do not hang`, {
  timeout: 400_000,
}, async (context) => {
  const bystanders = [spawn('sleep', ['600']), spawn('bash', ['-c', LOOP], { cwd: process.env.HOME })];
  context.onTestFinished(() => bystanders.map((bystander) => bystander.kill()));
  const plans = await fc.sample(
    fc.record({ fault: fc.constantFrom(...FAULTS), mode: fc.constantFrom('kill', 'abort'), delayMs: fc.nat(2500) }),
    { seed: 4, numRuns: RUN_COUNT },
  );
  expect(new Set(plans.map(({ fault }) => fault)).size).toBe(FAULTS.length);

  await Promise.all(
    plans.map(async ({ fault, mode, delayMs }) => {
      const agent = createScriptedAgent(context, leakProcesses, { LOOP });
      // It can be opened but not written, so the fault comes at the end.
      const report = fault === 'report unwritable' ? '/dev/full' : 'report.json';
      const options = ['--on-stuck', mode, '--max-wait', '4s', '--grace', '1s', '--report', report];
      const child = spawn(CLI, ['run', ...options, '--', agent.program, ...STREAM_ARGS], {
        cwd: agent.cwd,
        env: { ...process.env, ...agent.env },
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      child.stdout.resume();
      const exited = once(child, 'exit');
      const pid = Number(await waitUntil(() => agent.read('pid'), 200_000));
      await new Promise((resolve) => setTimeout(resolve, delayMs));
      if (fault === 'agent killed' && agent.left().some((each) => each.pid === pid)) process.kill(pid, 'SIGKILL');
      if (fault === 'wrapper killed') child.kill('SIGKILL');
      if (fault === 'wrapper terminated') child.kill('SIGTERM');
      if (fault === 'stdout closed') child.stdout.destroy();
      const [code] = await exited;
      if (fault === 'none') expect(code).toBe(mode === 'kill' ? 0 : 75);
      if (fault === 'report unwritable') expect(code).toBe(mode === 'kill' ? 125 : 75);
      await waitUntil(() => agent.left().length === 0, 120_000);
    }),
  );
  expect(bystanders.map(({ exitCode, signalCode }) => [exitCode, signalCode])).toEqual([
    [null, null],
    [null, null],
  ]);
});
