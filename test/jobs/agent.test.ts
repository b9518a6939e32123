import { expect, test } from 'vitest';
import { getFixturePath, waitUntil } from '../support/cli.js';
import { jobs, useProjectFixture } from './support.js';

const project = useProjectFixture();
const getReplayCommand = (name: string) => `cat "${getFixturePath(`recordings/claude-2.1.231/${name}.stream.jsonl`)}"`;

test('shows the verdict, model, tokens and cost of an agent run', async () => {
  const { agent } = await project.run('a', getReplayCommand('clean'));
  expect(agent).toMatchObject({ name: 'claude', verdict: 'clean', model: expect.stringContaining('claude') });
  expect(agent?.tokens).toBeGreaterThan(0);
  expect(agent?.costUsd).toBeGreaterThan(0);
  expect((await project.cli('status', 'a')).stdout).toMatch(/^Agent \(claude, claude.*\$.*tokens\): clean/m);
  expect(await jobs.verifyJob('a', project)).toMatchObject({ ok: true });
});

test('an agent that abandons its wait exits 0 and fails verification', async () => {
  expect(await project.run('a', getReplayCommand('stuck-watch'))).toMatchObject({
    exitCode: 0,
    agent: { verdict: 'abandoned' },
  });
  expect(await jobs.verifyJob('a', project)).toMatchObject({ ok: false });
});

test('shows usage while the agent runs, and does not stop it below its limits', async () => {
  await project.start('a', `${getReplayCommand('clean')}; sleep 600`, { maxTokens: 1e9, maxCost: 1000 });
  await waitUntil(async () => (await project.getStatus('a')).agent?.tokens);
  expect(await project.poll('a', '300ms')).toMatchObject({ status: 'running' });
});

test.each([
  ['--max-tokens', '1'],
  ['--max-cost', '0.00001'],
])('%s ends the run', async (option, value) => {
  await project.cli('start', 'a', option, value, '--', 'sh', '-c', `${getReplayCommand('clean')}; sleep 600`);
  expect(await project.poll('a')).toMatchObject({
    status: 'stopped',
    reason: expect.stringContaining(`${option} reached`),
  });
});

test('an agent that is stopped in mid-turn is not clean', async () => {
  const job = await project.run('a', `${getReplayCommand('clean')} | sed '$d'; sleep 600`, { maxTokens: 1 });
  expect(job).toMatchObject({ status: 'stopped', agent: { verdict: 'open' } });
});

test('reports no agent for other JSON, unless a usage limit is set', async () => {
  const script = `echo '{"type":"test","ok":true}'`;
  expect(await project.run('a', script)).not.toHaveProperty('agent');
  expect(await project.run('a', script, { maxTokens: 5 })).toMatchObject({ agent: { verdict: 'unknown' } });
});
