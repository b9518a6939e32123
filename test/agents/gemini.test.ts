import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { gemini } from '../../src/agents/gemini/index.js';
import { createTempDirectory } from '../support/cli.js';
import { readEvents, readFixtureRecords } from './read-events.js';

const readRecording = (name: string) => readFixtureRecords(`recordings/gemini-0.72.0/${name}.jsonl`);
const ID = '5d6956fd-0239-4cc6-9be5-00ee5def64c5';

describe.for(['stream', 'session'])('a %s', (format) => {
  test.for([
    ['a-clean', ['ok']],
    ['g-kill-command', ['error']],
    ['f-until-loop', ['timed-out']],
    ['d-npm-grandchild', ['timed-out', 'error']],
    ['i-hooks', ['error', 'ok']],
  ] as const)('%s: the commands end as %j', ([name, outcomes]) => {
    expect(readEvents(gemini, readRecording(`${name}.${format}`), 'call-ended').map(({ outcome }) => outcome)).toEqual(
      outcomes,
    );
  });

  test('shows a background job, its polls, and the loop detection that ends the turn', () => {
    const records = readRecording(`c-empty-polls.${format}`);
    expect(readEvents(gemini, records, 'task-started')).toMatchObject([
      { taskId: '39', pid: 39, endUnobservable: true },
    ]);
    expect(readEvents(gemini, records, 'call-started').slice(1)).toMatchObject(
      Array(4).fill({ kind: 'poll', taskId: '39' }),
    );
    expect(readEvents(gemini, records, 'turn-started', 'turn-ended')).toMatchObject([{}, { error: { kind: 'limit' } }]);
  });
});

describe('the stream', () => {
  const createStream = (...records: object[]) =>
    [{ type: 'init', session_id: ID, model: 'm' }, ...records].map((record) => ({
      timestamp: '2027-01-02',
      ...record,
    }));
  const createTextRecord = (content: string) => ({ type: 'message', role: 'assistant', content, delta: true });
  const createCallRecords = (tool_name: string, output: string) => [
    { type: 'tool_use', tool_name, tool_id: 'a', parameters: {} },
    { type: 'tool_result', tool_id: 'a', status: 'success', output },
  ];
  const success = { type: 'result', status: 'success' };

  test('text chunks are joined until a tool is called', () => {
    const records = createStream(
      createTextRecord('a'),
      createTextRecord('b'),
      ...createCallRecords('glob', ''),
      createTextRecord('c'),
    );
    expect(readEvents(gemini, records, 'text').map(({ append }) => append)).toEqual([false, true, false]);
  });

  test('a listing ends the jobs that have exited', () => {
    const listing = '- [PID 7] EXITED: `make` (Exit Code: 2)\n- [PID 8] RUNNING: `serve`';
    const records = createStream(
      ...createCallRecords('run_shell_command', 'Command moved to background (PID: 7).'),
      ...createCallRecords('run_shell_command', 'Background process started with PID 8.'),
      ...createCallRecords('list_background_processes', listing),
    );
    expect(readEvents(gemini, records, 'task-started')).toHaveLength(2);
    expect(readEvents(gemini, records, 'task-ended')).toMatchObject([{ taskId: '7', status: 'failed' }]);
  });

  test.for([
    ['an answer', [createTextRecord('Done.'), success], undefined],
    ['no answer after a tool', [createTextRecord('Looking.'), ...createCallRecords('glob', ''), success], 'other'],
    [
      'an invalid stream',
      [createTextRecord('a'), { type: 'error', severity: 'error', message: 'Empty' }, success],
      'api',
    ],
    [
      'the turn limit',
      [{ type: 'error', severity: 'error', message: 'Maximum session turns exceeded' }, success],
      'limit',
    ],
    [
      'a warning',
      [createTextRecord('Done.'), { type: 'error', severity: 'warning', message: 'Slow' }, success],
      undefined,
    ],
  ] as const)('%s', ([, records, kind]) => {
    expect(readEvents(gemini, createStream(...records), 'turn-ended').map(({ error }) => error?.kind)).toEqual([kind]);
  });
});

test('a resumed session file shows the interrupted turn, and each call once', () => {
  const records = readRecording('g-sigterm-resume.session');
  expect(readEvents(gemini, records, 'turn-ended').map(({ interrupted }) => interrupted)).toEqual([true, undefined]);
  expect(readEvents(gemini, records, 'call-started')).toHaveLength(2);
});

describe('the command line', () => {
  test.for([
    ['gemini -y -p fix -m flash', 'gemini -y -m flash'],
    ['npx @google/gemini-cli -o json --resume latest fix it', 'npx @google/gemini-cli -o json'],
    [`gemini --allowed-tools a --session-id ${ID} --prompt=fix`, 'gemini --allowed-tools a'],
  ])('%s resumes as %s', ([line = '', start]) => {
    expect(gemini.parseInvocation(line.split(' '))?.buildResumeArgv(ID, 'on').join(' ')).toBe(
      `${start} --resume ${ID} --prompt on`,
    );
  });

  test('parses the output format, the input mode and the session id', () => {
    const parseCommandLine = (line: string) => gemini.parseInvocation(line.split(' '));
    expect(parseCommandLine(`gemini -o stream-json -r ${ID}`)).toMatchObject({
      output: 'events',
      hasExternalInput: false,
      sessionId: ID,
    });
    expect(parseCommandLine('gemini -o json -r 5 -p go')).toMatchObject({ output: 'document', sessionId: undefined });
    expect(parseCommandLine('gemini')).toMatchObject({ output: 'text', headless: false });
    expect(parseCommandLine('gemini --acp')).toMatchObject({ hasExternalInput: true });
    expect(parseCommandLine('aider --model gemini')).toBeUndefined();
  });
});

describe.runIf(process.platform === 'linux')('finding the session file', () => {
  async function createProject() {
    const [home, cwd] = [createTempDirectory(), createTempDirectory()];
    const chats = join(home, '.gemini/tmp/app/chats');
    mkdirSync(chats, { recursive: true });
    writeFileSync(join(home, '.gemini/projects.json'), JSON.stringify({ projects: { [cwd]: 'app' } }));
    writeFileSync(join(cwd, 'gemini.js'), 'setInterval(() => {}, 1000)');
    async function spawnGemini() {
      const child = spawn(process.execPath, ['gemini.js', '-p', 'Fix "it"'], { cwd });
      onTestFinished(() => void child.kill());
      await once(child, 'spawn');
      return child.pid as number;
    }
    function writeSessionFile(id: string, prompt = 'Fix "it"') {
      const path = join(chats, `session-2027-01-02T17-05-${id}.jsonl`);
      writeFileSync(path, JSON.stringify({ content: prompt }));
      return path;
    }
    const liveAgent = {
      pids: [await spawnGemini()],
      env: { HOME: home },
      cwd,
      startedAt: Date.now() - 5000,
      listOpenFiles: () => [],
    };
    return {
      spawnGemini,
      writeSessionFile,
      findFile: (sessionId?: string) => gemini.findSessionFile({ ...liveAgent, sessionId }),
    };
  }

  test('matches the only new file, unless another Gemini CLI runs in the project', async () => {
    const { spawnGemini, writeSessionFile, findFile } = await createProject();
    utimesSync(writeSessionFile('aaaaaaaa'), 1, 1);
    expect(findFile()).toBeUndefined();
    const expectedPath = writeSessionFile(ID.slice(0, 8));
    expect(findFile()).toBe(expectedPath);
    await spawnGemini();
    expect(findFile()).toBeUndefined();
    expect(findFile(ID)).toBe(expectedPath);
  });

  test('does not match a file with another prompt, or one of two files', async () => {
    const { writeSessionFile, findFile } = await createProject();
    writeSessionFile('aaaaaaaa', 'Something else');
    expect(findFile()).toBeUndefined();
    writeSessionFile('bbbbbbbb');
    expect(findFile()).toBeUndefined();
  });
});
