import { describe, expect, test } from 'vitest';
import { claude } from '../../src/agents/claude/index.js';
import { codex } from '../../src/agents/codex/index.js';
import { gemini } from '../../src/agents/gemini/index.js';
import { opencode } from '../../src/agents/opencode/index.js';
import { HOOK_DENIAL_MESSAGE } from '../../src/core/hook-denial.js';
import {
  createAssistantRecord,
  createResultRecord,
  createSystemRecord,
  createToolUseRecord,
  createUserRecord,
  summarizeHeadlessFile,
  summarizeSessionFile,
  summarizeStream,
} from './claude/records.js';
import { readEvents } from './read-events.js';

const getOutcomes = (agent, records) => readEvents(agent, records, 'call-ended').map(({ outcome }) => outcome);

describe('Claude Code', () => {
  const call = createToolUseRecord('Bash', { command: 'git push' }, 'c1');
  const createError = (content, overrides = {}) =>
    createUserRecord([{ type: 'tool_result', tool_use_id: 'c1', is_error: true, content }], overrides);
  const answer = createAssistantRecord('That is all.');
  const denial = { tool_name: 'Bash', tool_use_id: 'c1' };
  const result = { ...createResultRecord('That is all.'), permission_denials: [denial] };

  test.each([
    ['This command requires approval', 'denied'],
    ["Claude requested permissions to write to a.txt, but you haven't granted it yet.", 'denied'],
    ['<tool_use_error>Error: No such tool available: Bash. Bash is disabled for this session', 'denied'],
    ['<tool_use_error>Error: No such tool available: Monitor. Monitor is disabled for this session', 'error'],
    ['Exit code 1\nThis command requires approval', 'error'],
  ])('%s is %s', (text, outcome) => {
    expect(getOutcomes(claude, [call, createError(text)])).toEqual([outcome]);
  });

  test('a denial is read from an event, the result or a session file, whatever its text', () => {
    const event = createSystemRecord('permission_denied', denial);
    const markedError = createError('No.', { toolDenialKind: 'permission-rule' });
    expect(summarizeStream('2.1.358', call, event, createError('No.'), answer)).toBe('blocked');
    expect(summarizeStream('2.1.123', call, createError('No.'), answer, result)).toBe('blocked');
    expect(summarizeHeadlessFile(call, markedError, answer)).toBe('blocked');
    expect(summarizeSessionFile(call, markedError, answer)).toBe('clean');
  });

  test("the hook's denial of a command is not a denied permission", () => {
    const error = createError(`PreToolUse:Bash hook error: ${HOOK_DENIAL_MESSAGE}`);
    expect(summarizeStream('2.1.358', call, error, answer, result)).toBe('clean');
  });
});

test.each([
  [{ status: 'declined', exit_code: null, aggregated_output: '' }, 'denied'],
  [{ status: 'failed', exit_code: null, aggregated_output: '' }, 'denied'],
  [{ status: 'failed', exit_code: 1, aggregated_output: 'Command denied by sandbox' }, 'denied'],
  [{ status: 'failed', exit_code: 1, aggregated_output: 'Permission denied' }, 'error'],
])('Codex: %j is %s', (fields, outcome) => {
  const item = { id: 'item_1', type: 'command_execution', command: 'touch a', ...fields };
  expect(getOutcomes(codex, [{ type: 'item.completed', item }])).toEqual([outcome]);
});

test.each([
  ['The user has specified a rule which prevents you from using this specific tool call.', 'denied'],
  ['File not found', 'error'],
])('OpenCode: %s is %s', (error, outcome) => {
  const part = { type: 'tool', tool: 'read', callID: 'c1', state: { status: 'error', input: {}, error } };
  expect(getOutcomes(opencode, [{ type: 'tool_use', timestamp: 1, sessionID: 'ses_1', part }])).toEqual([outcome]);
});

test.each([
  ['Tool execution denied by policy.', 'denied'],
  ['Tool "run_shell_command" not found. Did you mean "glob"?', 'denied'],
  ['Tool "bash" not found.', 'error'],
])('Gemini CLI: %s is %s', (message, outcome) => {
  const fields = { timestamp: '2027-01-01T00:00:00Z', tool_id: 'c1' };
  const records = [
    { ...fields, type: 'tool_use', tool_name: 'run_shell_command', parameters: { command: 'ls' } },
    { ...fields, type: 'tool_result', status: 'error', error: { message } },
  ];
  expect(getOutcomes(gemini, records)).toEqual([outcome]);
});
