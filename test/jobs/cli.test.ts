import { expect, test } from 'vitest';
import { startCli, waitUntil } from '../support/cli.js';
import { jobs, useProjectFixture } from './support.js';

const project = useProjectFixture();

test.each([
  ['', 'name a job command'],
  ['start a sleep 1', 'after --'],
  ['start ../a -- true', "a job's name"],
  ['start a --timeout 30 -- true', '--timeout'],
  ['start a --timeout 0 -- true', '--timeout'],
  ['start a --max-log lots -- true', '--max-log'],
  ['start a --max-tokens many -- true', '--max-tokens'],
  ['start a --max-cost -1 -- true', '--max-cost'],
  ['start a --callback http://example.com/ -- true', 'https'],
  ['start a --cwd missing -- true', 'not a directory'],
  ['poll a --wait soon', '--wait'],
  ['poll a', 'no job "a"'],
  ['log a --tail -1', '--tail'],
  ['list --status done', '--status'],
  ['verify a --expect (', '--expect'],
])('`job %s` gets one line and exit status 2', async (line, expectedMessage) => {
  const { code, stdout, stderr } = await project.cli(...line.split(' ').filter(Boolean));
  expect({ code, stdout, lines: stderr.trimEnd().split('\n') }).toEqual({
    code: 2,
    stdout: '',
    lines: [expect.stringContaining(expectedMessage)],
  });
  expect((await jobs.listJobs(project)).jobs).toEqual([]);
});

test.each(['start', 'poll', 'status', 'log', 'debug', 'verify', 'stop', 'list', 'clean'])(
  '`job %s --help` has an example',
  async (name) => expect((await project.cli(name, '--help')).stdout).toMatch(`Examples:\n  stuckwatch job ${name}`),
);

test('every command prints JSON when asked', async () => {
  await project.run('a', 'seq 3');
  const runJson = async (...args: string[]) => JSON.parse((await project.cli(...args, '--json')).stdout);
  for (const name of ['status', 'poll', 'debug', 'verify', 'stop']) {
    expect(await runJson(name, 'a')).toMatchObject({ name: 'a', status: 'completed', exitCode: 0 });
  }
  expect(await runJson('log', 'a', '--tail', '2')).toMatchObject({ output: '2\n3\n' });
  expect(await runJson('list')).toMatchObject({ jobs: [{ name: 'a' }], damaged: [] });
  expect(await runJson('clean')).toEqual({ removed: ['a'], kept: [], damaged: [] });
});

test('debug shows the tree with CPU, memory and ports, and the end of the log', async () => {
  const server = "const s = net.createServer().listen(0, '127.0.0.1', () => console.log('port ' + s.address().port))";
  await project.start('a', `node -e "${server}"; true`);
  const port = Number(await waitUntil(async () => /port (\d+)/.exec((await jobs.jobLog('a', project)).output)?.[1]));
  const { processes } = await jobs.debugJob('a', project);
  const node = processes.find(({ command }) => command.startsWith('node'));
  expect(processes).toHaveLength(2);
  expect(node).toMatchObject({ ports: [port], ppid: processes.find((entry) => entry !== node)?.pid });
  expect(node?.cpuMs).toBeGreaterThan(0);
  expect(node?.rssBytes).toBeGreaterThan(2 ** 20);
  expect((await project.cli('debug', 'a')).stdout).toMatch(new RegExp(`MB +${port} +node -e[^]*\nport ${port}\n$`));
});

test('log prints megabytes in full, and exits silently on EPIPE', async () => {
  await project.run('a', 'seq 400000');
  expect((await project.cli('log', 'a')).stdout.split('\n')).toHaveLength(400_001);
  const reader = startCli(['job', 'log', 'a'], project);
  reader.child.stdout.destroy();
  expect(await reader.done).toMatchObject({ code: 0, stderr: '' });
});
