import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../support/cli.js';
import { extractReplacement, getHookReason, LOOP, shellPayloads } from './payloads.js';

const PASSIVE_MESSAGE = "The watcher is running. I'll report back as soon as it finishes.";
const createStopPayload = (overrides?: object) => ({
  hook_event_name: 'Stop',
  last_assistant_message: PASSIVE_MESSAGE,
  ...overrides,
});
const createShellTask = (command: string, id = 'b1') => ({ id, type: 'shell', status: 'running', command });
const createStopWithTasks = (...commands: string[]) =>
  createStopPayload({ background_tasks: commands.map((command, index) => createShellTask(command, `b${index + 1}`)) });

const createRecord = (type: string, message: object, overrides?: object) =>
  `${JSON.stringify({ type, sessionId: 's', uuid: 'u', isSidechain: false, message: { role: type, ...message }, ...overrides })}\n`;
const promptRecord = createRecord('user', { content: 'Do the job' });
const createAssistantRecord = (text: string) =>
  createRecord('assistant', { content: [{ type: 'text', text }], stop_reason: 'end_turn' });
const createToolUseRecord = (id: string, input: object, name = 'Bash') =>
  createRecord('assistant', { content: [{ type: 'tool_use', id, name, input }], stop_reason: 'tool_use' });
const createToolResultRecord = (id: string, toolUseResult: object, content = '') =>
  createRecord('user', { content: [{ type: 'tool_result', tool_use_id: id, content }] }, { toolUseResult });
const createCommandRecords = (command: string) =>
  createToolUseRecord('c0', { command }) + createToolResultRecord('c0', { stdout: '' });
const createTaskStartRecords = (command: string) =>
  createToolUseRecord('c1', { command, run_in_background: true }) +
  createToolResultRecord('c1', { backgroundTaskId: 'b1' });

function writeTranscript(...records: string[]) {
  const path = join(createTempDirectory(), 's.jsonl');
  writeFileSync(path, promptRecord + records.join(''));
  return { transcript_path: path };
}
const createStopWithTranscript = (...records: string[]) =>
  createStopPayload(writeTranscript(...records, createAssistantRecord(PASSIVE_MESSAGE)));

test.for([
  ['abandoned-wait', createStopWithTasks()],
  ['abandoned-wait', createStopPayload({ background_tasks: [{ ...createShellTask('make'), status: 'completed' }] })],
  ['abandoned-wait', createStopPayload({ background_tasks: [{ ...createShellTask('make'), ambient: true }] })],
  ['abandoned-wait', createStopPayload({ turn_id: 'codex' })],
  ['abandoned-wait', { hook_event_name: 'AfterAgent', prompt_response: PASSIVE_MESSAGE }],
  ['stuck-watch', createStopWithTasks(LOOP)],
  ['stuck-watch', createStopWithTasks('tail -f log', 'python3 -m http.server')],
  ['stuck-watch', createStopWithTasks(LOOP, 'python3 -m http.server')],
  ['stuck-watch', createStopWithTasks('while pgrep -f train.py; do sleep 5; done')],
] as const)('blocks as %s: %j', async ([rule, payload]) => {
  expect(await getHookReason(payload)).toContain(`(${rule})`);
  expect(await getHookReason({ ...payload, stop_hook_active: true })).toBeUndefined();
  expect(await getHookReason(payload, { STUCKWATCH_DISABLE: rule })).toBeUndefined();
});

test.for([
  createStopWithTasks('make all'),
  createStopWithTasks(LOOP, 'make all'),
  createStopWithTasks(`timeout 600 sh -c '${LOOP}'`),
  createStopWithTasks('while kill -0 4242; do sleep 1; done'),
  createStopWithTasks('while kill -0 "$(cat build.pid)"; do sleep 1; done'),
  createStopWithTasks(`(sleep 60; touch ready) & ${LOOP}`),
  createStopWithTasks('python3 -m http.server 8000', 'until curl -s localhost:8000; do sleep 1; done'),
  createStopWithTasks('until [ -f ready ]; do sl… [+900 chars]'),
  createStopPayload({ background_tasks: [{ id: 'a1', type: 'subagent', status: 'running' }] }),
  createStopPayload({ background_tasks: [{ ...createShellTask(LOOP), type: 'monitor' }] }),
  createStopPayload({ background_tasks: [], session_crons: [{ id: 'c1', schedule: '5 * * * *' }] }),
  { ...createStopWithTasks('tail -f log'), last_assistant_message: 'All tests pass.' },
  createStopPayload({ turn_id: 'codex', last_assistant_message: 'All tests pass.' }),
  createStopPayload({ turn_id: 'codex', last_assistant_message: null }),
  createStopPayload(),
])('allows %j', async (payload) => {
  expect(await getHookReason(payload)).toBeUndefined();
});

test('suggests a bounded replacement that the hook allows', async () => {
  const replacement = extractReplacement(await getHookReason(createStopWithTasks(LOOP))) as string;
  expect(replacement).toContain('[ -f ready ]');
  expect(await getHookReason(shellPayloads.claude(replacement))).toBeUndefined();
  expect(await getHookReason(createStopWithTasks(replacement))).toBeUndefined();
});

test('without a list of tasks, the transcript decides', async () => {
  expect(await getHookReason(createStopWithTranscript(createCommandRecords('git push')))).toContain('(abandoned-wait)');
  expect(await getHookReason(createStopWithTranscript(createTaskStartRecords(LOOP)))).toContain('(stuck-watch)');
  expect(await getHookReason(createStopWithTranscript(createTaskStartRecords('make all')))).toBeUndefined();
});

test("the CLI's version decides whether a background timeout or a pgrep wait can end", async () => {
  const timedLoop = createToolUseRecord('c1', { command: LOOP, run_in_background: true, timeout: 60_000 });
  for (const payload of [
    createStopWithTranscript(timedLoop, createToolResultRecord('c1', { backgroundTaskId: 'b1' })),
    createStopWithTasks('while pgrep -f train.py; do sleep 5; done'),
  ]) {
    expect(await getHookReason(payload, { AI_AGENT: 'claude-code/2.1.123/harness' })).toContain('(stuck-watch)');
    expect(await getHookReason(payload, { AI_AGENT: 'claude-code_2-1-358_harness' })).toBeUndefined();
  }
});

test('without a message in the payload, reads it from the transcript', async () => {
  const payload = { ...createStopWithTranscript(createTaskStartRecords(LOOP)), last_assistant_message: undefined };
  expect(await getHookReason(payload)).toContain('(stuck-watch)');
});

test('a loop passes if its producer was started in the session', async () => {
  const payload = createStopWithTranscript(
    createCommandRecords('nohup ./build.sh >build.log 2>&1 &'),
    createTaskStartRecords(LOOP),
  );
  expect(await getHookReason(payload)).toBeUndefined();
  expect(await getHookReason({ ...payload, ...createStopWithTasks(LOOP) })).toBeUndefined();
  expect(
    await getHookReason(
      createStopWithTranscript(
        createCommandRecords('stuckwatch job start build -- make'),
        createTaskStartRecords(LOOP),
      ),
    ),
  ).toBeUndefined();
});

test('a task that has just ended will wake the agent', async () => {
  const content = '<task-notification><task-id>b1</task-id><status>completed</status></task-notification>';
  const queued = `${JSON.stringify({ type: 'queue-operation', operation: 'enqueue', sessionId: 's', content })}\n`;
  expect(
    await getHookReason({
      ...createStopWithTasks(),
      ...writeTranscript(createTaskStartRecords('make'), queued, createAssistantRecord(PASSIVE_MESSAGE)),
    }),
  ).toBeUndefined();
});

test('waits for a delayed transcript write', async () => {
  const payload = writeTranscript();
  setTimeout(
    () =>
      appendFileSync(payload.transcript_path, createTaskStartRecords(LOOP) + createAssistantRecord(PASSIVE_MESSAGE)),
    100,
  );
  expect(await getHookReason(createStopPayload(payload))).toContain('(stuck-watch)');
});

test('does not block if the transcript is missing or ends inside a call', async () => {
  expect(
    await getHookReason(createStopPayload({ transcript_path: join(createTempDirectory(), 'none.jsonl') })),
  ).toBeUndefined();
  expect(
    await getHookReason(createStopPayload(writeTranscript(createToolUseRecord('c1', { command: 'make' })))),
  ).toBeUndefined();
});
