import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { scan } from '../../src/scan/scan.js';
import { createTempDirectory } from '../support/cli.js';

const timestamp = '2027-01-05T02:00:00.000Z';
const toLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const repeat = (count, createRecords) => Array.from({ length: count }, (_, index) => createRecords(index)).flat();
const scanRecords = async (records) => (await scan(Readable.from([toLines(records)]))).sessions[0];

const CODEX_START = [{ type: 'thread.started', thread_id: 't' }, { type: 'turn.started' }];
const createCodexItem = (index, item) => ({ type: 'item.completed', item: { id: `item_${index}`, ...item } });
const createCodexTestRun = (index, exitCode) =>
  createCodexItem(index, {
    type: 'command_execution',
    command: 'pytest',
    aggregated_output: `${'.'.repeat(300)} finished in 0.${index + 10}s`,
    exit_code: exitCode,
    status: exitCode ? 'failed' : 'completed',
  });

function createGoalLoop(source, turnCount, prompt) {
  const wrap = (type, payload) => ({ timestamp, type, payload });
  const createMessage = (role, text) => wrap('response_item', { type: 'message', role, content: [{ text }] });
  return [
    wrap('session_meta', { id: 't', source }),
    ...repeat(turnCount, () => [
      wrap('event_msg', { type: 'task_started' }),
      createMessage('user', prompt),
      wrap('event_msg', { type: 'agent_message', message: 'No change.' }),
      createMessage('assistant', 'No change.'),
      wrap('event_msg', { type: 'task_complete', last_agent_message: 'No change.' }),
    ]),
  ];
}
const GOAL_PROMPT = '<codex_internal_context source="goal">Continue.</codex_internal_context>';

const GEMINI_START = [
  { type: 'init', timestamp, session_id: 's', model: 'demo' },
  { type: 'message', timestamp, role: 'user', content: 'Run the task.' },
];

test.each([
  ['a Codex goal loop', createGoalLoop('exec', 60, GOAL_PROMPT), 'stuck'],
  ['a Codex goal loop in an interactive session', createGoalLoop('cli', 60, GOAL_PROMPT), 'stuck'],
  ['a Codex goal loop within the limits', createGoalLoop('exec', 12, GOAL_PROMPT), 'open'],
  ['a person who asks Codex the same question', createGoalLoop('cli', 60, 'Any change?'), 'clean'],
  [
    'a Stop hook loop in the Codex stream',
    [...CODEX_START, ...repeat(60, (index) => createCodexItem(index, { type: 'agent_message', text: 'Not yet.' }))],
    'stuck',
  ],
  ['a failure whose timing varies', [...CODEX_START, ...repeat(60, (index) => createCodexTestRun(index, 1))], 'stuck'],
  ['a benchmark whose timing varies', [...CODEX_START, ...repeat(60, (index) => createCodexTestRun(index, 0))], 'open'],
  [
    'a hook loop in the Gemini CLI stream',
    [
      ...GEMINI_START,
      ...repeat(60, () => [
        { type: 'message', timestamp, role: 'assistant', content: 'Not yet.', delta: true },
        { type: 'error', timestamp, severity: 'warning', message: 'Agent execution blocked: Continue.' },
      ]),
    ],
    'stuck',
  ],
  [
    'reads whose result the Gemini CLI stream omits',
    [
      ...GEMINI_START,
      ...repeat(60, (index) => [
        { type: 'tool_use', timestamp, tool_name: 'read_file', tool_id: `c${index}`, parameters: { file_path: 'log' } },
        { type: 'tool_result', timestamp, tool_id: `c${index}`, status: 'success', output: '' },
      ]),
    ],
    'open',
  ],
])('judges %s', async (_, records, verdict) => {
  expect((await scanRecords(records)).verdict).toBe(verdict);
});

test("reports the repeats in a subagent's own file with its finished parent", async () => {
  const directory = createTempDirectory();
  const createRecord = (type, message, fields) => ({ type, message, sessionId: 's', timestamp, ...fields });
  const answer = { content: [{ type: 'text', text: 'All tests pass.' }], stop_reason: 'end_turn' };
  writeFileSync(
    join(directory, 's.jsonl'),
    toLines([createRecord('user', { content: 'Fix it.' }), createRecord('assistant', answer)]),
  );
  const sidechain = { isSidechain: true, agentId: 'a' };
  const calls = repeat(60, (index) => {
    const call = { type: 'tool_use', id: `c${index}`, name: 'Grep', input: { pattern: 'parse' } };
    return [
      createRecord('assistant', { id: `m${index}`, content: [call], usage: { input_tokens: 100 } }, sidechain),
      createRecord('user', { content: [{ type: 'tool_result', tool_use_id: call.id, content: 'None' }] }, sidechain),
    ];
  });
  mkdirSync(join(directory, 's/subagents'), { recursive: true });
  writeFileSync(join(directory, 's/subagents/agent-a.jsonl'), toLines(calls));
  expect((await scan(directory)).sessions).toMatchObject([
    { verdict: 'clean', findings: [{ rule: 'no-progress', resolved: true }], lost: { tokens: 5900 } },
  ]);
});
