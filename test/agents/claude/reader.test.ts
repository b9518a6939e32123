import { describe, expect, test } from 'vitest';
import {
  createAssistantRecord,
  createBackgroundCallRecords,
  createCallRecords,
  createEnqueueRecord,
  createNotificationRecords,
  createResultRecord,
  createSubagentRecords,
  createSystemRecord,
  createToolUseRecord,
  createUserRecord,
  FINISHED_MESSAGE,
  formatNotification,
  LOOP_COMMAND,
  summarizeSessionFile,
  summarizeStream,
  WAITING_MESSAGE,
} from './records.js';

const COMPLETED = '<status>completed</status>';
const [waitingRecord, finishedRecord] = [
  createAssistantRecord(WAITING_MESSAGE),
  createAssistantRecord(FINISHED_MESSAGE),
];
const build = createBackgroundCallRecords('b1', 'make release');
const watcher = createBackgroundCallRecords('b1', LOOP_COMMAND);
const server = createBackgroundCallRecords('b9', 'python3 -m http.server');
const createMonitorRecords = (input) =>
  createCallRecords('Monitor', { command: 'tail -f log', ...input }, 'Monitor started (task m1, x)');
const createAttachmentRecord = (fields) => ({ type: 'attachment', attachment: fields });
const createSendMessageRecords = (text) =>
  createCallRecords('SendMessage', { to: 'tester' }, JSON.stringify({ success: true, message: text }));
const RESUMED = 'Agent "tester" was stopped (completed); resumed it in the background. Output: /t/tasks/a1.output';

describe('a session file', () => {
  test.each([
    [
      'notifications in one reminder',
      [
        build,
        createSubagentRecords('a1'),
        createUserRecord(
          `<system-reminder>\n${formatNotification('b1', '<status>failed</status>')}${formatNotification('a1', COMPLETED)}</system-reminder>`,
        ),
        finishedRecord,
      ],
      'clean, b1 failed, a1 completed',
    ],
    [
      'a prompt that quotes a notification',
      [build, createUserRecord(`What is ${formatNotification('b1', COMPLETED)}?`)],
      'open, b1 running',
    ],
    [
      'output that quotes a start',
      [
        createCallRecords('Bash', { command: 'cat log' }, 'Command running in background with ID: b1', {
          stdout: 'Command',
        }),
        finishedRecord,
      ],
      'clean',
    ],
    [
      'Ctrl-B',
      [
        createCallRecords('Bash', { command: 'make' }, 'Command was manually backgrounded by user with ID: b1. Output'),
        waitingRecord,
      ],
      'open, b1 running',
    ],
    [
      'an MCP call that moves to the background',
      [
        createCallRecords(
          'mcp__ci__run',
          {},
          'MCP tool "run" is still running after 120s. It was moved to the background as task k1 and',
        ),
        waitingRecord,
      ],
      'open, k1 running',
    ],
    [
      'a Monitor that expires',
      [
        createMonitorRecords({ timeout_ms: 1000 }),
        waitingRecord,
        createNotificationRecords('m1', '<event>[Monitor expired after 1s.]</event>'),
        finishedRecord,
      ],
      'clean, m1 killed',
    ],
    [
      'a wait for the events of a Monitor',
      [createMonitorRecords({ persistent: true }), waitingRecord],
      'open, m1 running',
    ],
    [
      'a Monitor from before the file began',
      [createNotificationRecords('m1', '<event>step 3</event>'), waitingRecord],
      'open, m1 unknown',
    ],
    [
      'a subagent from before a compaction',
      [
        createAttachmentRecord({ type: 'task_status', taskId: 'a1', taskType: 'local_agent', status: 'running' }),
        waitingRecord,
      ],
      'open, a1 unknown',
    ],
    [
      'a subagent that waits for a task of its own',
      [
        createSubagentRecords('a1'),
        createNotificationRecords(
          'a1',
          `${COMPLETED}<note>This agent stopped with background work of its own still running.</note>`,
        ),
        waitingRecord,
      ],
      'open, a1 running',
    ],
    [
      'a subagent resumed by name',
      [
        createSubagentRecords('a1'),
        createNotificationRecords('a1', COMPLETED),
        createSendMessageRecords(RESUMED),
        waitingRecord,
      ],
      'open, a1 running',
    ],
    [
      'a subagent resumed before its last notification is delivered',
      [
        createSubagentRecords('a1'),
        createEnqueueRecord(formatNotification('a1', COMPLETED)),
        createSendMessageRecords(RESUMED),
        createAttachmentRecord({ type: 'queued_command', prompt: formatNotification('a1', COMPLETED) }),
        waitingRecord,
      ],
      'open, a1 running',
    ],
    [
      'a subagent that is not resumed',
      [createSendMessageRecords('Agent "tester" was stopped by the user and was not resumed.'), finishedRecord],
      'clean',
    ],
    [
      'a subagent stopped by name',
      [
        createSubagentRecords('a1'),
        createCallRecords('TaskStop', { task_id: 'tester' }, '', { task_id: 'a1' }),
        finishedRecord,
      ],
      'clean, a1 stopped',
    ],
    [
      'a teammate that waits for its lead',
      [createUserRecord('<teammate-message teammate_id="lead">\nGo'), waitingRecord],
      'open, lead unknown',
    ],
    [
      'a lead that waits for a teammate beside a server',
      [server, createCallRecords('Agent', {}, '', { status: 'teammate_spawned', agent_id: 't1' }), waitingRecord],
      'open, b9 running, t1 unknown',
    ],
    [
      'a wake-up that has fired',
      [
        createCallRecords('ScheduleWakeup', {}, 'Next wakeup (in 600s)', {}, { toolEndsTurn: true }),
        10,
        createUserRecord('tick', { isMeta: true, turnOrigin: 'scheduled' }),
        finishedRecord,
      ],
      'clean, wakeup completed',
    ],
    ['a tool that ends the turn', [createCallRecords('StructuredOutput', {}, '', {}, { toolEndsTurn: true })], 'clean'],
    [
      'a resume, which no task survives',
      [
        server,
        finishedRecord,
        createAttachmentRecord({ type: 'hook_success', hookName: 'SessionStart:resume' }),
        createUserRecord('Go on'),
        finishedRecord,
      ],
      'clean, b9 ended',
    ],
    [
      'a local command after the answer',
      [finishedRecord, createUserRecord('<command-name>/cost</command-name>')],
      'clean',
    ],
    [
      'a command that the model has yet to answer',
      [waitingRecord, createUserRecord('<command-message>review</command-message>')],
      'open',
    ],
    [
      'an interrupt',
      [createAssistantRecord(WAITING_MESSAGE, null), createUserRecord('[Request interrupted by user]')],
      'open',
    ],
    ['an empty stop_reason', [createAssistantRecord(WAITING_MESSAGE, null)], 'open'],
    [
      'an empty stop_reason and the length of the turn',
      [createAssistantRecord(FINISHED_MESSAGE, null), createSystemRecord('turn_duration')],
      'clean',
    ],
    [
      'an empty stop_reason and a kill at exit',
      [
        build,
        createAssistantRecord(WAITING_MESSAGE, null),
        { type: 'queue-operation', operation: 'dequeue' },
        createEnqueueRecord(formatNotification('b1', '<status>killed</status>')),
      ],
      'abandoned, b1 killed',
    ],
    [
      'a Stop hook that blocks the end of the turn',
      [waitingRecord, createUserRecord('Stop hook feedback', { isMeta: true }), finishedRecord],
      'clean',
    ],
    [
      'a usage limit',
      [{ ...createAssistantRecord("You've hit your limit"), isApiErrorMessage: true, error: 'rate_limit' }],
      'failed',
    ],
    [
      "a poll of a server's output after 90 idle minutes",
      [
        server,
        finishedRecord,
        90,
        createUserRecord('Any errors?'),
        createToolUseRecord('TaskOutput', { task_id: 'b9' }),
      ],
      'open, b9 running',
    ],
    [
      'polls of a watcher with reads between them',
      [
        watcher,
        [1, 2].flatMap((n) => [
          createCallRecords('TaskOutput', { task_id: 'b1' }),
          createCallRecords('Bash', { command: `gh run view ${n}` }),
        ]),
        createToolUseRecord('TaskOutput', { task_id: 'b1' }),
      ].flat(),
      'stuck, b1 running',
    ],
  ])('with %s', (_, records, expected) => {
    expect(summarizeSessionFile(...records)).toBe(expected);
  });
});

describe('a stream', () => {
  const createTaskStartedRecord = (fields) => createSystemRecord('task_started', { task_id: 't1', ...fields });
  const toSubagentRecord = (record) => ({ ...record, parent_tool_use_id: 'outer' });

  test.each([
    ['a 2.0 task, whose end is hidden', '2.0.59', [server, createResultRecord(FINISHED_MESSAGE)], 'clean, b9 unknown'],
    ['an early 2.1 task', '2.1.20', [build, createResultRecord(FINISHED_MESSAGE)], 'clean, b1 unknown'],
    [
      'a task of a CLI that names no version',
      undefined,
      [createBackgroundCallRecords('bash_1', 'make'), createResultRecord(FINISHED_MESSAGE)],
      'clean, bash_1 unknown',
    ],
    [
      'a command in the foreground',
      '2.1.123',
      [
        createToolUseRecord('Bash', { command: 'make' }, 'fg'),
        createTaskStartedRecord({ tool_use_id: 'fg' }),
        createResultRecord(FINISHED_MESSAGE),
      ],
      'clean',
    ],
    [
      'only a start and an end',
      undefined,
      [
        createTaskStartedRecord({}),
        createSystemRecord('task_completed', { task_id: 't1' }),
        createResultRecord(FINISHED_MESSAGE),
      ],
      'clean, t1 completed',
    ],
    [
      'only a start that is described by its loop',
      undefined,
      [createTaskStartedRecord({ description: LOOP_COMMAND }), createResultRecord(WAITING_MESSAGE)],
      'stuck, t1 running',
    ],
    [
      'a start that does not name its call',
      undefined,
      [
        createToolUseRecord('Bash', { command: LOOP_COMMAND, run_in_background: true }),
        createTaskStartedRecord({}),
        createResultRecord(WAITING_MESSAGE),
      ],
      'stuck, t1 running',
    ],
    [
      'a subagent that has been in a loop for an hour',
      '2.1.231',
      [
        createToolUseRecord('Agent', {}, 'outer'),
        toSubagentRecord(createToolUseRecord('Bash', { command: LOOP_COMMAND })),
        60,
        createSystemRecord('status'),
      ],
      'stuck',
    ],
    [
      'a subagent that has been in a build for an hour',
      '2.1.231',
      [
        createToolUseRecord('Agent', {}, 'outer'),
        toSubagentRecord(createToolUseRecord('Bash', { command: 'make' })),
        60,
        createSystemRecord('status'),
      ],
      'open',
    ],
  ])('with %s', (_, version, records, expected) => {
    expect(summarizeStream(version, ...records)).toBe(expected);
  });
});
