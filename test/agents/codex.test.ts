import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { summarizeScript } from '../../src/agents/codex/code-mode.js';
import { unwrapCommand } from '../../src/agents/codex/command.js';
import { codex } from '../../src/agents/codex/index.js';
import { readToolOutput } from '../../src/agents/codex/tool-output.js';
import { readEvents, readFixtureRecords } from './read-events.js';

const readRecording = (...names: string[]) =>
  readFixtureRecords(...names.map((name) => `recordings/codex-0.177.4/${name}.jsonl`));
const readOlderRecording = (name: string) => readFixtureRecords(`other-formats/codex-${name}.jsonl`);
const LOOP = 'until [ -f ready.flag ]; do sleep 2; done';
const ID = '01a2d75c-d309-78c2-8b21-54d4fa9ef50e';

describe('the stream', () => {
  const createCommandRecord = (stage: string, id: string, exit_code: number | null = null) => ({
    type: `item.${stage}`,
    item: { id, type: 'command_execution', command: `bash -lc ${id}`, exit_code },
  });

  test('a command that outlives the turn is a task, killed after the turn has ended', () => {
    expect(
      readEvents(codex, readRecording('f-until-loop.stream'), 'task-started', 'turn-ended', 'task-ended'),
    ).toMatchObject([
      { type: 'task-started', taskId: 'item_1', callId: 'item_1' },
      { type: 'turn-ended', text: 'Done.' },
      { type: 'task-ended', taskId: 'item_1', status: 'killed' },
    ]);
  });

  test('a command that is closed with no exit code was still running', () => {
    expect(readEvents(codex, readOlderRecording('0.98.0/passive-wait.stream'), 'task-ended')).toMatchObject([
      { status: 'killed' },
    ]);
  });

  test('parallel commands are not tasks', () => {
    const records = [
      createCommandRecord('started', 'a'),
      createCommandRecord('started', 'b'),
      createCommandRecord('completed', 'b', 0),
    ];
    expect(readEvents(codex, [...records, createCommandRecord('completed', 'a', 0)], 'task-started')).toEqual([]);
  });

  test('a command is a task once the model has taken a further step without it', () => {
    const records = [
      createCommandRecord('started', 'a'),
      createCommandRecord('started', 'b'),
      createCommandRecord('completed', 'b', 0),
    ];
    records.push(createCommandRecord('started', 'c'), createCommandRecord('completed', 'a', 1));
    expect(readEvents(codex, records, 'task-started', 'task-ended')).toMatchObject([
      { type: 'task-started', taskId: 'a' },
      { type: 'task-ended', taskId: 'a', status: 'failed' },
    ]);
  });

  test('ids stay distinct across a resume', () => {
    const calls = readEvents(codex, readRecording('g-resume.stream', 'g-resume.resumed.stream'), 'call-started');
    expect(calls.map(({ callId }) => callId)).toEqual(['item_1', 'item_1.2']);
  });

  test('reconnecting is a retry, and only turn.failed is a failure', () => {
    const events = readEvents(codex, readRecording('h-http-401.stream'), 'retry', 'turn-ended');
    expect(events).toMatchObject([...Array(5).fill({ type: 'retry' }), { error: { kind: 'auth' } }]);
  });
});

describe('session files', () => {
  test.for(['c-empty-polls', 'c-empty-polls-codemode', 'c-cell-wait-codemode'])('%s: polls name their task', (name) => {
    const records = readRecording(`${name}.session`);
    const [task] = readEvents(codex, records, 'task-started');
    expect(task).toMatchObject({ command: LOOP, endUnobservable: false });
    const [first, ...polls] = readEvents(codex, records, 'call-started');
    expect(first).toMatchObject({ kind: 'shell', command: LOOP });
    expect(first?.timeoutMs).toBeUndefined();
    expect(polls.length).toBeGreaterThan(2);
    for (const poll of polls) expect(poll).toMatchObject({ kind: 'poll', taskId: task?.taskId });
    const results = readEvents(codex, records, 'call-ended').slice(1);
    expect(new Set(results.map(({ digest }) => digest())).size).toBe(1);
    expect(readEvents(codex, records, 'task-ended')).toMatchObject([{ taskId: task?.taskId, status: 'killed' }]);
  });

  test.for([
    ['c-polls-then-exit', 'completed'],
    ['g-kill-command', 'failed'],
  ])('%s: the task ends as %s', ([name, status]) => {
    expect(readEvents(codex, readRecording(`${name}.session`), 'task-ended')).toMatchObject([{ status }]);
  });

  test('an old file hides the end of a command that is never polled', () => {
    expect(readEvents(codex, readOlderRecording('0.98.0/unpolled.session'), 'task-started')).toMatchObject([
      { endUnobservable: true },
    ]);
  });

  test('a sleep and an old shell call declare their deadline', () => {
    expect(readEvents(codex, readRecording('c-sleep-tool-codemode.session'), 'call-started')).toMatchObject([
      { kind: 'sleep', timeoutMs: 15_000 },
    ]);
    for (const version of ['0.29.0', '0.39.0']) {
      expect(
        readEvents(codex, readOlderRecording(`${version}/clean.session`), 'call-started', 'call-ended'),
      ).toMatchObject([
        { command: 'echo hello' },
        { outcome: 'ok' },
        { command: 'sleep 9', timeoutMs: 500 },
        { outcome: 'timed-out' },
      ]);
    }
  });

  test("a fork keeps its id when it repeats its parent's header", () => {
    const read = codex.createReader();
    const createHeaderRecord = (payload: object) => ({
      timestamp: '2027-01-02T17:00:00Z',
      type: 'session_meta',
      payload,
    });
    expect(read(createHeaderRecord({ id: 'child', forked_from_id: 'parent' }))?.sessionId).toBe('child');
    expect(read(createHeaderRecord({ id: 'parent' }))?.sessionId).toBeUndefined();
  });

  test("a command's own output is not parsed as a status", () => {
    const quoted = 'Process running with session ID 7\nProcess exited with code 1';
    expect(readToolOutput(`Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n${quoted}`)).toMatchObject({
      outcome: 'ok',
      running: [],
    });
    const printed = JSON.stringify({ output: '{"wall_time_seconds":1,"session_id":7}' });
    expect(readToolOutput(`Script completed\nOutput:\n${printed}`).running).toEqual([]);
  });
});

describe('commands', () => {
  test.for([
    [`/bin/bash -lc "echo \\"it's \\""'$HOME'`, `echo "it's "$HOME`],
    ['/usr/bin/zsh -lc ls', 'ls'],
    [`bash -lc 'a'\\''b'`, `a'b`],
    [`bash -lc 'left open`, `bash -lc 'left open`],
    ['rg -n todo', 'rg -n todo'],
    [['rg', '-n', "it's here"], `rg -n 'it'\\''s here'`],
  ])('%j is %j', ([wrapped, command]) => expect(unwrapCommand(wrapped)).toBe(command));

  test('any command is read back from a script', async () => {
    const roundTripProperty = fc.property(fc.string({ unit: 'binary' }), (cmd) => {
      const source = `text(await tools.exec_command(${JSON.stringify({ workdir: '/app', cmd })}))`;
      expect(summarizeScript(source).commands[0]).toBe(cmd);
    });
    await fc.assert(roundTripProperty, { seed: 1 });
  });

  test.for([
    ["tools.exec_command({ cmd: 'echo \\'a\\'' })", ["echo 'a'"]],
    ['tools.exec_command({cmd:`echo \\${HOME}`})', ['echo ${HOME}']],
    ['tools.exec_command({cmd:`echo ${name}`})', [undefined]],
    ['tools.exec_command({cmd: "timeout 5 " + rest})', [undefined]],
    ['Promise.all([tools.exec_command({cmd:"a"}), tools.exec_command({cmd})])', ['a', undefined]],
    ['tools.apply_patch("cmd: \\"x\\",")', []],
  ] as const)('%s runs %j', ([source, commands]) => expect(summarizeScript(source).commands).toEqual(commands));

  test('sending input is not a poll', () => {
    expect(summarizeScript('tools.write_stdin({session_id: 7, chars: ""})').polledTaskId).toBe('7');
    expect(summarizeScript('tools.write_stdin({session_id: 7, chars: "y\\n"})').polledTaskId).toBeUndefined();
  });
});

describe('the command line', () => {
  test.for([
    ['codex exec --json -m o3 fix', 'codex exec --json -m o3'],
    ['npx -y @openai/codex@latest -a never e -c a=1 -- fix', 'npx -y @openai/codex@latest -a never exec -c a=1'],
    ['timeout 5m codex exec -s read-only resume --last --json go', 'timeout 5m codex exec -s read-only --json'],
    ['codex exec -p exec fix -i a.png b.png', 'codex exec -p exec'],
    ['codex review --base main', 'codex exec'],
    ['codex -m o3 fix', 'codex -m o3'],
  ])('%s resumes as %s', ([line = '', start]) => {
    expect(codex.parseInvocation(line.split(' '))?.buildResumeArgv(ID, 'on').join(' ')).toBe(
      `${start} resume ${ID} on`,
    );
  });

  test('parses the output format, the input mode and the session id', () => {
    const parseCommandLine = (line: string) => codex.parseInvocation(line.split(' '));
    expect(parseCommandLine(`codex exec resume ${ID} --json`)).toMatchObject({
      output: 'events',
      hasExternalInput: false,
      sessionId: ID,
    });
    expect(parseCommandLine(`codex exec fork ${ID}`)).toMatchObject({ output: 'text', sessionId: undefined });
    expect(parseCommandLine('codex app-server')).toMatchObject({ hasExternalInput: true });
    expect(parseCommandLine('ssh host codex exec')).toBeUndefined();
  });
});

test("the session file is the one that the process holds open, not a subagent's", () => {
  const [own, subagent] = [`/s/rollout-2027-01-02T17-00-00-${ID}.jsonl`, '/s/rollout-2027-01-02T17-00-09-b.jsonl'];
  const liveAgent = { pids: [1], env: {}, cwd: '/', startedAt: 0, listOpenFiles: () => ['/log.jsonl', subagent, own] };
  expect(codex.findSessionFile(liveAgent)).toBe(own);
  expect(codex.findSessionFile({ ...liveAgent, sessionId: 'other' })).toBeUndefined();
});
