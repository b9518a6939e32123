import { describe, expect, test } from 'vitest';
import { opencode } from '../../src/agents/opencode/index.js';
import { readEvents, readFixtureRecords } from './read-events.js';

const readRecording = (name: string) => readFixtureRecords(`recordings/opencode-1.19.5/${name}.stream.jsonl`);
const createRecord = (type: string, part: object = {}) => ({ type, timestamp: 1, sessionID: 'ses_1', part });
const createStepRecords = (reason: string, ...lines: ReturnType<typeof createRecord>[]) => [
  createRecord('step_start'),
  ...lines,
  createRecord('step_finish', { reason }),
];
const textRecord = createRecord('text', { text: 'Hello.' });
const toolCallRecord = createRecord('tool_use', { tool: 'read', callID: 'a', state: { status: 'completed' } });

describe('the stream', () => {
  test.for([
    ['a-clean', 'ok'],
    ['f-until-loop', 'timed-out'],
    ['g-kill-command', 'error'],
    ['g-kill-command-trap', 'error'],
  ])('%s: the command ends as %s', ([name = '', outcome]) => {
    expect(readEvents(opencode, readRecording(name), 'call-ended')).toMatchObject([{ outcome }]);
  });

  test('each step counts its tokens, cached ones included, and its cost', () => {
    const usage = { tokens: 1050, costUsd: 0.00315 };
    expect(readEvents(opencode, readRecording('a-clean'), 'usage')).toMatchObject([usage, usage]);
  });

  test('a step that starts again is a retry within one turn', () => {
    const types = readEvents(opencode, readRecording('h-stall'), 'turn-started', 'retry').map(({ type }) => type);
    expect(types).toEqual(['turn-started', 'retry']);
  });

  test.for([
    ['an answer', createStepRecords('stop', textRecord), [undefined]],
    ['a tool call that says stop', createStepRecords('stop', toolCallRecord), []],
    [
      'silence after some work',
      [...createStepRecords('tool-calls', toolCallRecord), ...createStepRecords('stop')],
      [undefined],
    ],
    ['no answer at all', createStepRecords('stop'), ['api']],
    ['a truncated answer', createStepRecords('length', textRecord), ['limit']],
    [
      'a refused tool',
      readFixtureRecords('other-formats/opencode-1.19.5/permission-refused.stream.jsonl'),
      [undefined],
    ],
    ['HTTP 401', readRecording('h-http-401'), ['auth']],
    ['HTTP 429', readRecording('h-http-429'), ['quota']],
  ] as const)('%s', ([, records, errors]) => {
    expect(readEvents(opencode, [...records], 'turn-ended').map(({ error }) => error?.kind)).toEqual(errors);
  });
});

describe('the command line', () => {
  test.for([
    ['opencode run --format json fix the bug', 'opencode run --format json --session ses_1 on'],
    [
      'bunx opencode-ai@1 --print-logs run -c --fork -m a/b go',
      'bunx opencode-ai@1 run --print-logs -m a/b --session ses_1 on',
    ],
    ['opencode run --command review -s ses_0 -f a b', 'opencode run --session ses_1 on'],
    ['opencode app --prompt go', 'opencode app --session ses_1 --prompt on'],
  ])('%s resumes as %s', ([line = '', resumed]) => {
    expect(opencode.parseInvocation(line.split(' '))?.buildResumeArgv('ses_1', 'on').join(' ')).toBe(resumed);
  });

  test('parses the output format, the input mode and the session id', () => {
    const parseCommandLine = (line: string) => opencode.parseInvocation(line.split(' '));
    expect(parseCommandLine('opencode run --format=json -s ses_0')).toMatchObject({
      output: 'events',
      sessionId: 'ses_0',
    });
    expect(parseCommandLine('opencode run -s ses_0 --fork')).toMatchObject({
      output: 'text',
      hasExternalInput: false,
      sessionId: undefined,
    });
    expect(parseCommandLine('opencode serve')).toMatchObject({ hasExternalInput: true });
    expect(parseCommandLine('echo opencode run')).toBeUndefined();
  });
});
