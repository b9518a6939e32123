import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { supervise } from '../../dist/index.js';
import { createScriptedAgent, runScripted, STREAM_ARGS, startScripted } from '../run/scripted.js';
import { createTempDirectory, getFixturePath, runCli, waitUntil } from '../support/cli.js';

const stuckScript = async (agent) => {
  agent.init();
  await agent.waitFor('until [ -f ready ]; do sleep 0.3; done # GITHUB_TOKEN=hunter2hunter2hunter2 \x1b[2J');
};

test.each([
  [['--max-wait', 'soon', '--', 'true'], '--max-wait: "soon" is not a duration'],
  [['--max-wait', '30', '--', 'true'], 'write it like 90s'],
  [['--on-stuck', 'panic', '--', 'true'], 'on-stuck'],
  [['--abort-on-stuck-watch', '--on-stuck', 'kill', '--', 'true'], 'contradicts'],
  [['--max-cost', 'lots', '--', 'true'], '--max-cost must be a number'],
  [['--max-restarts', '1.5', '--', 'true'], '--max-restarts must be an integer >= 0, got 1.5'],
  [['--keep', '(', '--', 'true'], 'not a regular expression'],
  [['--disable', 'poll-spinn', '--', 'true'], 'no rule "poll-spinn"'],
  [['--report', '/no/such/directory/report.json', '--', 'true'], '--report: cannot write'],
  [['--frobnicate', '--', 'true'], 'frobnicate'],
  [['true'], 'after `--`'],
  [[], 'no command'],
])('run %j is refused in one line', async (args, message) => {
  const { code, stdout, stderr } = await runCli(['run', ...args]);
  expect([code, stdout, stderr.trimEnd().split('\n').length]).toEqual([125, '', 1]);
  expect(stderr).toContain(message);
});

test('a command that is not an agent is unknown, and its arguments, output and exit code are unchanged', async () => {
  const report = join(createTempDirectory(), 'report.json');
  const run = await runCli([
    'run',
    '--on-stuck',
    'abort',
    '--report',
    report,
    '--',
    'sh',
    '-c',
    'echo "$@"; exit 7',
    'sh',
    '1.10',
    '--',
    '-q',
  ]);
  expect(run).toEqual({ code: 7, signal: null, stdout: '1.10 -- -q\n', stderr: '' });
  expect(JSON.parse(readFileSync(report, 'utf8')).sessions).toMatchObject([{ verdict: 'unknown' }]);
});

test('run gives a replayed log the verdict that scan gives it', async () => {
  const log = getFixturePath('recordings/claude-2.1.231/stuck-watch.stream.jsonl');
  const run = await runCli(['run', '--on-stuck', 'kill', '--', 'cat', log]);
  expect([run.code, run.stdout]).toEqual([75, readFileSync(log, 'utf8')]);
  expect(run.stderr).toContain('abandoned: ');
});

test('--events writes each event immediately, once and masked; --quiet still prints findings', async (context) => {
  const run = startScripted(context, '--max-wait 1s --quiet --events events.ndjson', stuckScript);
  await waitUntil(() => run.read('events.ndjson')?.includes('stuck-watch'));
  run.child.kill('SIGTERM');
  const { stderr, signal, session, read } = await run.done;
  expect([signal, session.verdict]).toEqual(['SIGTERM', 'stuck']);
  expect(
    read('events.ndjson')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).rule),
  ).toEqual(['unbounded-loop', 'stuck-watch']);
  expect(stderr).toContain('stuck-watch');
  expect(stderr).not.toContain('turn ended');
  expect(stderr).not.toContain('\x1b');
  expect(stderr + read('events.ndjson') + read('report.json')).not.toContain('hunter2');
});

test.for(['clean', 'task-finishes'])('the healthy run %s prints nothing', async (name) => {
  const log = getFixturePath(`recordings/claude-2.1.358/${name}.stream.jsonl`);
  expect(await runCli(['run', '--on-stuck', 'kill', '--', 'cat', log])).toMatchObject({ code: 0, stderr: '' });
});

test('a verdict line names its session', async () => {
  const { stderr } = await runCli(['run', '--', 'cat', getFixturePath('case-studies/false-success.jsonl')]);
  expect(stderr).toMatch(/^stuckwatch: abandoned: .* \(session a84f0c19[\w-]+\)$/m);
});

test('a disabled rule triggers no action', async (context) => {
  const run = await runScripted(
    context,
    '--on-stuck abort --disable abandoned-wait',
    (agent) => agent.init() && agent.finish("I'll wait for CI to finish."),
  );
  expect(run.outcome).toMatchObject({ code: 0, verdict: 'open' });
});

test('supervise behaves like the run command', async (context) => {
  const agent = createScriptedAgent(context, stuckScript);
  const stdout = new PassThrough();
  const eventTypes = [];
  const result = await supervise({
    command: [agent.program, ...STREAM_ARGS],
    cwd: agent.cwd,
    env: { ...process.env, ...agent.env },
    onStuck: 'abort',
    maxWait: '1s',
    stdin: 'ignore',
    stdout,
    onEvent({ event }) {
      eventTypes.push(event);
      throw new Error('a fault in a listener');
    },
  });
  expect(result).toMatchObject({ exitCode: 75, verdict: 'stuck' });
  expect(eventTypes.sort()).toEqual(['action', 'finding', 'finding', 'turn-end']);
  expect(await text(stdout.end())).toContain('"type":"result"');
  expect(agent.left()).toEqual([]);
});

test('aborting supervise terminates all processes', async (context) => {
  const agent = createScriptedAgent(context, stuckScript);
  const abort = new AbortController();
  const result = await supervise({
    command: [agent.program, ...STREAM_ARGS],
    cwd: agent.cwd,
    env: { ...process.env, ...agent.env },
    stdin: 'ignore',
    stdout: new PassThrough(),
    signal: abort.signal,
    onEvent: ({ event }) => event === 'turn-end' && abort.abort(),
  });
  expect([result.signal, agent.left()]).toEqual(['SIGTERM', []]);
});

test('a limit on usage that finds no transcript says that it is not enforced', async () => {
  const { code, stderr } = await runCli(['run', '--max-cost', '5', '--', 'sh', '-c', 'echo done']);
  expect([code, stderr]).toEqual([0, expect.stringContaining('--max-cost is not enforced')]);
});
