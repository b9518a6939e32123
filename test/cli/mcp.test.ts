import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, createTempDirectory, ROOT, runCli, waitUntil } from '../support/cli.js';

async function connectClient() {
  const cwd = createTempDirectory();
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: CLI, args: ['mcp'], cwd, env: process.env }));
  onTestFinished(async () => {
    await client.close();
    await runCli(['job', 'stop', 'a'], { cwd });
  });
  async function callTool(name, input = {}, options = {}) {
    const { content, isError = false } = await client.callTool({ name, arguments: input }, options);
    return { text: content[0].text, isError };
  }
  return { client, callTool, cwd };
}
const createSuccess = (pattern) => ({ isError: false, text: expect.stringMatching(pattern) });

test('the four tools have short definitions, and start_job is not marked read-only', async () => {
  const { tools } = await (await connectClient()).client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['start_job', 'poll_job', 'stop_job', 'list_jobs']);
  expect(tools[0].annotations).toMatchObject({ readOnlyHint: false, destructiveHint: true });
  expect(JSON.stringify(tools).length).toBeLessThan(2500);
});

test('a running, a stopped and a failed job are normal results', async () => {
  const { callTool } = await connectClient();
  const command = 'echo "PASSWORD=hunter2hunter2"; echo up; sleep 600';
  expect(await callTool('start_job', { name: 'a', command })).toEqual(createSuccess(/Started a\..*poll_job/));
  const poll = await callTool('poll_job', { name: 'a', untilOutput: '^up$', waitSeconds: 9999 });
  expect(poll).toEqual(createSuccess(/up\na: running for \w+, ready$/));
  expect(poll.text).not.toContain('hunter2');
  expect(await callTool('poll_job', { name: 'a', waitSeconds: 0 })).toEqual(createSuccess(/^a: running/));
  expect(await callTool('list_jobs')).toEqual(createSuccess(/^a +running/m));
  expect(await callTool('stop_job', { name: 'a' })).toEqual(createSuccess(/^a: stopped/));
  await callTool('start_job', { name: 'a', command: ['sh', '-c', 'exit 4'] });
  expect(await callTool('poll_job', { name: 'a' })).toEqual(createSuccess(/failed.*exit code 4/));
});

test('an invalid call is an error that names the cause', async () => {
  const { callTool } = await connectClient();
  expect(await callTool('poll_job', { name: 'absent' })).toEqual({
    isError: true,
    text: expect.stringContaining('no job'),
  });
  expect(await callTool('start_job', { name: '../a', command: 'true' })).toMatchObject({ isError: true });
});

test('a cancelled poll consumes no output, and the job outlives the server', async () => {
  const { client, callTool, cwd } = await connectClient();
  await callTool('start_job', { name: 'a', command: 'echo first; sleep 600' });
  const signal = AbortSignal.timeout(200);
  await expect(callTool('poll_job', { name: 'a', waitSeconds: 50 }, { signal })).rejects.toThrow();
  await client.close();
  const getLog = async () => (await runCli(['job', 'log', 'a'], { cwd })).stdout;
  await waitUntil(getLog);
  expect(await runCli(['job', 'poll', 'a', '--wait', '0'], { cwd })).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/^first/),
  });
});

test("the main bundle omits zod's locales, which any use of `z` as a value would add", () => {
  expect(readFileSync(join(ROOT, 'dist/main.cjs'), 'utf8')).not.toContain('zod/v4/locales/fr');
});

test('the server exits at the end of stdin, and only its own bundle contains the SDK', async () => {
  expect(await runCli(['mcp'])).toMatchObject({ code: 0, stdout: '' });
  const containsSdk = (name) => readFileSync(join(ROOT, 'dist', name), 'utf8').includes('notifications/cancelled');
  expect(['mcp.cjs', 'main.cjs', 'cli.cjs', 'index.js'].filter(containsSdk)).toEqual(['mcp.cjs']);
});
