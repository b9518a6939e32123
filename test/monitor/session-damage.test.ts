import { describe, expect, test } from 'vitest';
import { createAssistantRecord, createCallRecords, FINISHED_MESSAGE } from '../agents/claude/records.js';
import {
  addPrefix,
  createClaudeRun,
  createCommandEnd,
  createCommandStart,
  createThreadEnd,
  createThreadStart,
  getVerdicts,
  joinLines,
  scanLog,
} from '../input/saved-logs.js';

const COMMAND = 'npm run dev';
const createCodexLog = (...lines) => joinLines(createThreadStart('thread-outer'), ...lines, createThreadEnd());
const createCleanRun = (id: string) =>
  createClaudeRun([...createCallRecords('Bash', { command: 'ls' }), createAssistantRecord(FINISHED_MESSAGE, null)], {
    result: FINISHED_MESSAGE,
    id,
  });

describe('a damaged end of a command', () => {
  const END = JSON.stringify(createCommandEnd(1, COMMAND, 'f("KEY=secret"); } g("x", secret'));

  test.each([
    ['the backslash of a quote', END.replace('secret\\', '[REDACTED]')],
    ['a closing quote', END.replace('secret"', '[REDACTED]')],
    ['both', END.replace('secret\\', '***').replace('secret"', '***')],
  ])('is repaired if a mask replaced %s', async (_, text) => {
    expect(await scanLog(createCodexLog(createCommandStart(1, COMMAND), text))).toMatchObject([
      { verdict: 'clean', skippedRecords: 0, tasks: [] },
    ]);
  });

  test.each([
    ['cut', END.slice(0, 120)],
    ['broken', END.replace('secret\\', '')],
  ])('makes no orphan if it is %s', async (_, text) => {
    expect(await scanLog(createCodexLog(createCommandStart(1, COMMAND), text))).toMatchObject([
      { verdict: 'clean', skippedRecords: 1, tasks: [{ status: 'ended' }] },
    ]);
  });

  test('does not hide another command that was left running', async () => {
    const log = createCodexLog(createCommandStart(2, COMMAND), END.replace('secret\\', ''));
    expect(await getVerdicts(log)).toEqual(['leftovers']);
  });

  test('makes no orphan if the logger put it before the start', async () => {
    expect(await getVerdicts(createCodexLog(END, createCommandStart(1, COMMAND)))).toEqual(['clean']);
  });
});

test('repairs a pretty-printed result whose quotes a mask has unbalanced', async () => {
  const records = createClaudeRun([], { result: 'Done: set "token=secret" in the config.' });
  const log = joinLines(records.map((record) => JSON.stringify(record, null, 2))).replace('secret\\', '[REDACTED]');
  expect(await scanLog(log)).toMatchObject([{ verdict: 'clean', skippedRecords: 0 }]);
});

describe('an unreadable end', () => {
  const renameTypes = (records) => records.map((record) => ({ ...record, type: `${record.type}_v2` }));
  const [init, ...rest] = createCleanRun('a');

  test.each([
    [
      'a later run with cut lines',
      joinLines(init, rest, joinLines(createCleanRun('b')).replace(/(?<=^.{30}).*/gm, '')),
    ],
    ['a later run of unknown types', joinLines(init, rest, renameTypes(createCleanRun('b')))],
    ['messages of unknown types', joinLines(init, renameTypes(rest.slice(0, -1)), rest.at(-1))],
    ['items of unknown types', createCodexLog().replace('agent_message', 'reply')],
    ['a lost final message', createCodexLog().replace(/(?<=The bug).*/, '')],
    ['a lost result before an exit', joinLines(init, rest.slice(0, 2), '{"type":"result","sub', 'claude finished')],
  ])('is unknown with %s', async (_, log) => {
    expect(await scanLog(log)).toMatchObject([{ verdict: 'unknown', agent: expect.any(String) }]);
  });

  test("is not shown by the harness's own JSON", async () => {
    const log = joinLines(
      init,
      rest,
      '[{"id":1},{"url":"https://exam',
      '{"url":"https://exam',
      { type: 'log', text: 'a' },
      '{"type":"log","text":"cut',
    );
    expect(await getVerdicts(log)).toEqual(['clean']);
  });
});

describe("events in a tool's output", () => {
  const NESTED = [...createThreadStart('thread-inner'), createCommandStart(0, COMMAND)];
  const START = createCommandStart(1, 'codex exec');

  test.each([
    ['that its result also holds', createCodexLog(START, NESTED, createCommandEnd(1, 'codex exec', joinLines(NESTED)))],
    ['on stderr', createCodexLog(START, addPrefix('[STDERR] ', NESTED), createCommandEnd(1, 'codex exec'))],
    [
      "in Codex's telemetry",
      createCodexLog(
        'INFO codex_otel.log_only: event.name="codex.tool_result" output=',
        NESTED,
        'event.timestamp=2026-01-01T00:00:00Z',
      ),
    ],
  ])('make no session: %s', async (_, log) => {
    expect(await scanLog(log)).toMatchObject([{ sessionId: 'thread-outer', verdict: 'clean' }]);
  });
});

test('separates the threads of parallel workers by their line prefix', async () => {
  const log = joinLines(
    addPrefix('  [worker-1] ', createThreadStart('thread-1'), createCommandStart(0, 'make')),
    addPrefix('  [worker-2] ', createThreadStart('thread-2'), createCommandStart(0, COMMAND)),
    addPrefix('  [worker-1] ', createCommandEnd(0, 'make'), createThreadEnd()),
    addPrefix('  [worker-2] ', createThreadEnd()),
  );
  expect(await getVerdicts(log)).toEqual(['clean', 'leftovers']);
});
