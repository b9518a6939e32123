// Builds small logs in Claude Code's two formats, and reads them as `scan` does.
import { resolveLimits } from '../../../src/core/limits.js';
import { createTranscript } from '../../../src/monitor/saved-log/transcript.js';

export const LOOP_COMMAND = 'until [ -f done ]; do sleep 5; done';
export const WAITING_MESSAGE = "I'll report back when it finishes.";
export const FINISHED_MESSAGE = 'The bug is fixed and all tests pass.';

let callCount = 0;

export const createUserRecord = (content, overrides = {}) => ({
  type: 'user',
  message: { role: 'user', content },
  ...overrides,
});
export const createAssistantRecord = (text, stop_reason: string | null = 'end_turn') => ({
  type: 'assistant',
  message: { content: [{ type: 'text', text }], stop_reason },
});
export const createToolUseRecord = (name, input, id = `toolu_${++callCount}`) => ({
  type: 'assistant',
  message: { content: [{ type: 'tool_use', id, name, input }] },
});
export const createCallRecords = (name, input, content = '', toolUseResult = {}, overrides = {}) => [
  createToolUseRecord(name, input),
  createUserRecord([{ type: 'tool_result', tool_use_id: `toolu_${callCount}`, content }], {
    toolUseResult,
    ...overrides,
  }),
];
export const createBackgroundCallRecords = (id, command, input = {}) =>
  createCallRecords(
    'Bash',
    { command, run_in_background: true, ...input },
    `Command running in background with ID: ${id}`,
  );
export const createSubagentRecords = (agentId) =>
  createCallRecords('Agent', { prompt: 'x' }, '', { status: 'async_launched', agentId });
export const formatNotification = (id, body) =>
  `<task-notification>\n<task-id>${id}</task-id>\n${body}\n</task-notification>`;
export const createEnqueueRecord = (content) => ({ type: 'queue-operation', operation: 'enqueue', content });
export const createNotificationRecords = (id, body) => [
  createEnqueueRecord(formatNotification(id, body)),
  createUserRecord(formatNotification(id, body)),
];
export const createSystemRecord = (subtype, overrides = {}) => ({ type: 'system', subtype, ...overrides });
export const createResultRecord = (text) => ({ type: 'result', subtype: 'success', result: text });

/** A number in `records` advances the time by that many minutes. */
export function summarizeRecords(records, envelope = {}) {
  const transcript = createTranscript({ limits: resolveLimits(), disable: [] });
  let at = Date.parse('2027-01-01T00:00:00Z');
  records.flat(2).forEach((record, index) => {
    if (typeof record === 'number') at += record * 60_000;
    else transcript.onRecord({ ...envelope, timestamp: new Date(at).toISOString(), ...record }, index + 1, undefined);
  });
  transcript.end();
  return transcript
    .getReports('log')
    .map(({ verdict, tasks }) => [verdict, ...tasks.map(({ id, status }) => `${id} ${status}`)].join(', '))
    .join('; ');
}

export const SESSION_FILE_FIELDS = { sessionId: 's', version: '2.1.231', entrypoint: 'cli' };

/** These return the verdict and each task's status, as in `open, b1 running`. */
export const summarizeSessionFile = (...records) =>
  summarizeRecords([createUserRecord('Do the job'), ...records], SESSION_FILE_FIELDS);
export const summarizeHeadlessFile = (...records) =>
  summarizeRecords([createUserRecord('Do the job'), ...records], { ...SESSION_FILE_FIELDS, entrypoint: 'sdk-cli' });
export const summarizeStream = (version, ...records) =>
  summarizeRecords([createSystemRecord('init', { claude_code_version: version }), ...records], { session_id: 's' });
