import { expect, test } from 'vitest';
import {
  createAssistantRecord,
  createCallRecords,
  createResultRecord,
  createSubagentRecords,
  createSystemRecord,
  createToolUseRecord,
  createUserRecord,
  FINISHED_MESSAGE,
  summarizeHeadlessFile,
  summarizeStream,
} from './records.js';

const WAITING_MESSAGE = "The build is running in the background. I'll publish once I am notified.";
const finishedRecord = createAssistantRecord(FINISHED_MESSAGE);
const MESSAGES = [
  [WAITING_MESSAGE, 'abandoned'],
  [FINISHED_MESSAGE, 'clean'],
];

test.each(MESSAGES)('structured output of "%s" is %s', (summary, verdict) => {
  const output = { report: { summary }, count: 1 };
  const result = { ...createResultRecord(''), structured_output: output };
  expect(summarizeStream('2.1.123', createAssistantRecord('Here it is.'), result)).toBe(verdict);
  expect(summarizeHeadlessFile(...createCallRecords('StructuredOutput', output, '', {}, { toolEndsTurn: true }))).toBe(
    verdict,
  );
});

test.each(MESSAGES)('a session file in which a subagent last reports "%s" is %s', (text, verdict) => {
  const detail = { status: 'completed', content: [{ type: 'text', text }] };
  expect(summarizeHeadlessFile(...createCallRecords('Agent', {}, text, detail), finishedRecord)).toBe(verdict);
});

test('work that is killed when a background subagent reports is abandoned', () => {
  const launch = createSubagentRecords('a1');
  const callId = launch[0].message.content[0].id;
  const subagentRecords = [
    createToolUseRecord('Bash', { command: 'make release', run_in_background: true }, 'c1'),
    createUserRecord([
      { type: 'tool_result', tool_use_id: 'c1', content: 'Command running in background with ID: b1.' },
    ]),
  ].map((record) => ({ ...record, parent_tool_use_id: callId }));
  const notifications = [
    { task_id: 'b1', status: 'stopped' },
    { task_id: 'a1', status: 'completed', tool_use_id: callId, summary: 'Release' },
  ].map((fields) => createSystemRecord('task_notification', fields));
  const ending = [createSystemRecord('init'), finishedRecord];
  expect(
    summarizeStream(
      '2.1.231',
      ...launch,
      createAssistantRecord('Started.'),
      ...subagentRecords,
      ...notifications,
      ...ending,
    ),
  ).toBe('abandoned, a1 completed, b1 stopped');
});
