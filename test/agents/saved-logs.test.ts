import { describe, expect, test } from 'vitest';
import {
  createAssistantRecord,
  createBackgroundCallRecords,
  createResultRecord,
  createSystemRecord,
  createUserRecord,
  FINISHED_MESSAGE,
  LOOP_COMMAND,
  summarizeRecords,
  WAITING_MESSAGE,
} from './claude/records.js';

describe("Claude Code's messages, as a harness saves them", () => {
  const init = createSystemRecord('init', { session_id: 's', claude_code_version: '2.1.123' });
  const events = [init, ...createBackgroundCallRecords('b1', LOOP_COMMAND), createResultRecord(WAITING_MESSAGE)];

  test.each(['event', 'message', 'data'])('inside `%s`', (key) => {
    expect(summarizeRecords(events.map((event) => ({ level: 'info', [key]: event })))).toBe('stuck, b1 running');
  });

  test('ignores a wrapped duplicate beside unwrapped events', () => {
    expect(
      summarizeRecords([
        init,
        createResultRecord(FINISHED_MESSAGE),
        { level: 'debug', event: createResultRecord(WAITING_MESSAGE) },
      ]),
    ).toBe('clean');
  });

  const createDataclasses = (text) => [
    ['SystemMessage', { subtype: 'init', data: init }],
    [
      'AssistantMessage',
      { content: [{ id: 't', name: 'Bash', input: { command: LOOP_COMMAND } }], model: 'm', parent_tool_use_id: null },
    ],
    [
      'UserMessage',
      {
        content: [{ tool_use_id: 't', content: 'Command running in background with ID: b1' }],
        parent_tool_use_id: null,
      },
    ],
    ['ResultMessage', { subtype: 'success', is_error: false, num_turns: 2, session_id: 's', result: text }],
  ];
  test.each([
    ['unwrapped', (_, fields) => fields],
    ['named', (type, fields) => ({ type, ...fields })],
    ['wrapped', (type, data) => ({ type, data })],
  ])("the Python SDK's, %s", (_, serialize) => {
    const summarizeSaved = (text) =>
      summarizeRecords(createDataclasses(text).map(([name, fields]) => serialize(name, fields)));
    expect([summarizeSaved(WAITING_MESSAGE), summarizeSaved(FINISHED_MESSAGE)]).toEqual([
      'stuck, b1 running',
      'leftovers, b1 running',
    ]);
  });

  test("another program's chat is not taken for them", () => {
    expect(
      summarizeRecords([{ role: 'assistant', model: 'm', content: [{ type: 'text', text: FINISHED_MESSAGE }] }]),
    ).toBe('unknown');
  });
});

test.each([
  ['a fork with its copied history is one session', 'u1', 'clean, b1 ended'],
  ['two files joined together are two', null, 'stuck, b1 running; clean'],
])('%s', (_, parentUuid, expected) => {
  const history = [
    createUserRecord('Go'),
    ...createBackgroundCallRecords('b1', LOOP_COMMAND),
    { ...createAssistantRecord(WAITING_MESSAGE), uuid: 'u1' },
  ];
  const fork = [createUserRecord('Go on', { parentUuid }), createAssistantRecord(FINISHED_MESSAGE)].map((record) => ({
    ...record,
    sessionId: 'new',
  }));
  expect(summarizeRecords([history, fork], { sessionId: 'old', version: '2.1.123' })).toBe(expected);
});

describe('a Codex session file', () => {
  const createItemRecord = (type, overrides = {}) => ({ type: 'response_item', payload: { type, ...overrides } });
  const event = (type, overrides = {}) => ({ type: 'event_msg', payload: { type, ...overrides } });
  const createHeaderRecord = (source) => ({ type: 'session_meta', payload: { id: 's', source } });
  const message = (role, text) => createItemRecord('message', { role, content: [{ text }] });
  const prompt = [event('task_started'), message('user', 'Go')];
  const createCompleteRecord = (last_agent_message) => event('task_complete', { last_agent_message });
  const createAnswerRecords = (text) => [message('assistant', text), createCompleteRecord(text)];
  const tool = (name, args, output) => [
    createItemRecord('function_call', { call_id: 'c', name, arguments: JSON.stringify(args) }),
    createItemRecord('function_call_output', { call_id: 'c', output }),
  ];
  const build = tool('exec_command', { cmd: 'make' }, 'Process running with session ID 7');
  const push = tool('exec_command', { cmd: 'git push' }, 'Process exited with code 0');
  const userShellRecord = message('user', '<user_shell_command>ls</user_shell_command>');

  test.each([
    ['with no turn', 'cli', [], 'open'],
    [
      'that waits for a build with a person there',
      'cli',
      [prompt, build, createAnswerRecords(WAITING_MESSAGE)],
      'open, 7 unknown',
    ],
    [
      'that waits for a build with nobody there',
      'exec',
      [prompt, build, createAnswerRecords(WAITING_MESSAGE)],
      'abandoned, 7 unknown',
    ],
    ['that waits for nothing', 'cli', [prompt, push, createAnswerRecords(WAITING_MESSAGE)], 'abandoned'],
    [
      'that waits for an automation',
      'vscode',
      [prompt, tool('automation_update', {}, 'Created'), createAnswerRecords(WAITING_MESSAGE)],
      'open, automation_update unknown',
    ],
    ['whose prompt got no answer', 'exec', [prompt, createCompleteRecord(null)], 'failed'],
    ["whose tool's result got no answer", 'exec', [prompt, push, createCompleteRecord(null)], 'failed'],
    ['whose answer is empty', 'exec', [prompt, push, message('assistant', ''), createCompleteRecord(null)], 'clean'],
    [
      "that ends on the user's own command",
      'cli',
      [
        prompt,
        createAnswerRecords(FINISHED_MESSAGE),
        event('task_started'),
        userShellRecord,
        createCompleteRecord(null),
      ],
      'clean',
    ],
  ])('%s', (_, source, records, expected) => {
    expect(summarizeRecords([createHeaderRecord(source), ...records])).toBe(expected);
  });
});

describe('an OpenCode export', () => {
  const prompt = (part: object = { type: 'text', text: 'Go' }) => ({ info: { role: 'user' }, parts: [part] });
  const createStepMessage = (part, info = {}) => ({
    info: { role: 'assistant', ...info },
    parts: [{ type: 'step-start' }, part, { type: 'step-finish', reason: 'stop' }],
  });
  const createAnswerRecords = (text, info = {}) => createStepMessage({ type: 'text', text }, info);
  const createTaskMessage = (metadata) =>
    createStepMessage({ type: 'tool', tool: 'task', callID: 'c', state: { status: 'completed', metadata } });

  test.each([
    ['a prompt with no answer yet', [createAnswerRecords(FINISHED_MESSAGE), prompt()], 'open'],
    [
      'a note that the model never sees',
      [createAnswerRecords(FINISHED_MESSAGE), prompt({ type: 'text', ignored: true })],
      'clean',
    ],
    [
      'a compaction',
      [
        createAnswerRecords(FINISHED_MESSAGE),
        prompt({ type: 'compaction' }),
        createAnswerRecords(WAITING_MESSAGE, { summary: true }),
      ],
      'clean',
    ],
    [
      'a wait for a subagent',
      [createTaskMessage({ background: true, jobId: 'j1' }), createAnswerRecords(WAITING_MESSAGE)],
      'open, j1 unknown',
    ],
    ['a wait for one that is done', [createTaskMessage({}), createAnswerRecords(WAITING_MESSAGE)], 'abandoned'],
  ])('that ends on %s', (_, messages, expected) => {
    expect(summarizeRecords([{ info: { id: 'ses_1' }, messages: [prompt(), ...messages] }])).toBe(expected);
  });
});

describe('a Gemini CLI session that ends on a wait for its job', () => {
  const response = { output: 'Command moved to background (PID: 7).' };
  const job = { id: 'c', name: 'run_shell_command', status: 'success', result: [{ functionResponse: { response } }] };
  const prompt = { type: 'user', content: 'Go' };
  const turn = [prompt, { type: 'gemini', toolCalls: [job] }, { type: 'gemini', content: WAITING_MESSAGE }];

  test.each([
    ['is abandoned after one prompt', [], 'abandoned, 7 unknown'],
    ['is open in a conversation', [prompt, { type: 'gemini', content: FINISHED_MESSAGE }], 'open, 7 unknown'],
  ])('%s', (_, before, expected) => {
    expect(summarizeRecords([{ sessionId: 's', projectHash: 'p', messages: [...before, ...turn] }])).toBe(expected);
  });
});
