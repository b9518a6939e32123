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
  createUserRecord,
  FINISHED_MESSAGE,
  formatNotification,
  LOOP_COMMAND,
  SESSION_FILE_FIELDS,
  summarizeHeadlessFile,
  summarizeRecords,
  summarizeSessionFile,
  summarizeStream,
  WAITING_MESSAGE,
} from './records.js';

const COMPLETED = '<status>completed</status>';
const [waitingRecord, finishedRecord] = [
  createAssistantRecord(WAITING_MESSAGE),
  createAssistantRecord(FINISHED_MESSAGE),
];
const watcher = createBackgroundCallRecords('b1', LOOP_COMMAND);
const server = createBackgroundCallRecords('b9', 'python3 -m http.server');
const push = createCallRecords('Bash', { command: 'git push' });
const createHookRecord = (hookName) => ({
  type: 'progress',
  isSidechain: false,
  data: { type: 'hook_progress', hookName },
});
const createQueueRecord = (operation) => ({ type: 'queue-operation', operation });
const formatCompletedNotification = (id) => formatNotification(id, COMPLETED);
const createThreeCalls = (name, input) => [1, 2, 3].flatMap((n) => createCallRecords(name, input, `line ${n}`));
const followUpRecords = [finishedRecord, createUserRecord('And now?')];

function testVerdicts(summarize, rows) {
  test.each(rows)('%s', (_, records, expected) => {
    expect(summarize(...records)).toBe(expected);
  });
}

describe('the end of a turn', () => {
  testVerdicts(summarizeSessionFile, [
    ['a Stop hook shows it', [createAssistantRecord(FINISHED_MESSAGE, null), createHookRecord('Stop')], 'clean'],
    [
      'a Stop hook shows a wait',
      [watcher, createAssistantRecord(WAITING_MESSAGE, null), createHookRecord('Stop')],
      'stuck, b1 running',
    ],
    [
      'another hook does not',
      [createAssistantRecord(FINISHED_MESSAGE, null), createHookRecord('PreToolUse:Bash')],
      'open',
    ],
    ['a recap shows it', [createAssistantRecord(FINISHED_MESSAGE, null), createSystemRecord('away_summary')], 'clean'],
    [
      'a blocking hook reopens the turn',
      [
        push,
        waitingRecord,
        createUserRecord('Stop hook feedback:\nGo on', { isMeta: true }),
        createSystemRecord('stop_hook_summary'),
      ],
      'open',
    ],
    [
      'a meta message does not',
      [push, waitingRecord, createUserRecord('A file has changed', { isMeta: true })],
      'abandoned',
    ],
    [
      'a dequeued meta message is a prompt',
      [push, waitingRecord, createQueueRecord('dequeue'), createUserRecord('tick', { isMeta: true })],
      'open',
    ],
    [
      'a message that asks for no answer is not',
      [finishedRecord, createUserRecord('A note', { shouldQuery: false })],
      'clean',
    ],
  ]);
  const createResultRecords = (terminal_reason) => [
    '2.1.358',
    push,
    { ...createResultRecord(FINISHED_MESSAGE), terminal_reason },
  ];
  testVerdicts(summarizeStream, [
    ['a result that is complete', createResultRecords('completed'), 'clean'],
    ['a result for a deferred tool', createResultRecords('tool_deferred'), 'open'],
    ['a result for a reason that is new to us', createResultRecords('moved_elsewhere'), 'open'],
    [
      'an idle state',
      [
        '2.1.358',
        createAssistantRecord(FINISHED_MESSAGE, null),
        createSystemRecord('session_state_changed', { state: 'idle' }),
      ],
      'clean',
    ],
    [
      'a busy state',
      [
        '2.1.358',
        createAssistantRecord(FINISHED_MESSAGE, null),
        createSystemRecord('session_state_changed', { state: 'running' }),
      ],
      'open',
    ],
  ]);
});

describe('what will resume the agent', () => {
  const both = [
    createSubagentRecords('a1'),
    createSubagentRecords('a2'),
    waitingRecord,
    createEnqueueRecord(formatCompletedNotification('a1')),
    createEnqueueRecord(formatCompletedNotification('a2')),
  ].flat();
  const first = [createQueueRecord('dequeue'), createUserRecord(formatCompletedNotification('a1'))];
  const createCronRecords = (recurring) =>
    createCallRecords('CronCreate', {}, '', { id: 'c1', recurring, nextFireAt: Date.parse('2027-01-01T00:10:00Z') });
  const fired = [
    waitingRecord,
    10,
    createQueueRecord('dequeue'),
    createUserRecord('tick', { isMeta: true }),
    finishedRecord,
  ];
  const cronInText = createCallRecords('CronCreate', {}, 'Scheduled recurring job c1 (hourly).');
  const createSkillRecords = (statusText) =>
    createCallRecords('Skill', {}, `Skill "review" ${statusText}.`, { status: 'forked', agentId: 'a1' });
  testVerdicts(summarizeHeadlessFile, [
    ['a notification still in the queue', [both, first, waitingRecord], 'open, a1 completed, a2 completed'],
    [
      'not one that has left it',
      [both, first, createQueueRecord('remove'), waitingRecord],
      'abandoned, a1 completed, a2 completed',
    ],
    [
      "nor one for a subagent's task",
      [createEnqueueRecord(formatCompletedNotification('b7')), push, waitingRecord],
      'abandoned',
    ],
    [
      'agents that only the CLI counts',
      [waitingRecord, createSystemRecord('turn_duration', { pendingBackgroundAgentCount: 1 })],
      'open',
    ],
    [
      'not agents that were killed',
      [createSubagentRecords('a1'), finishedRecord, createSystemRecord('agents_killed')],
      'clean, a1 ended',
    ],
    [
      'a skill in the background',
      [createSkillRecords('launched (forked execution, running in the background)'), waitingRecord],
      'open, a1 running',
    ],
    ['not one that is done', [createSkillRecords('completed (forked execution)'), waitingRecord], 'abandoned'],
    [
      'a workflow',
      [createCallRecords('Workflow', {}, 'Workflow launched in background. Task ID: w1'), waitingRecord],
      'open, w1 running',
    ],
    [
      'a teammate',
      [createCallRecords('Task', {}, 'Spawned successfully.\nagent_id: t@team'), waitingRecord],
      'open, t@team unknown',
    ],
    [
      'a teammate from before the file',
      [createCallRecords('SendMessage', {}, "Message sent to qa's inbox"), waitingRecord],
      'open, qa unknown',
    ],
    [
      'a subscription',
      [createCallRecords('mcp__github__subscribe_pr_activity', {}), waitingRecord],
      'open, subscribe_pr_activity unknown',
    ],
    [
      'not its cancellation',
      [createCallRecords('mcp__github__unsubscribe_pr_activity', {}), waitingRecord],
      'abandoned',
    ],
    ['a recurring job', [createCronRecords(true), fired], 'open, c1 unknown'],
    ['not a single one that has fired', [createCronRecords(false), fired], 'clean, c1 completed'],
    [
      'nor one that was deleted',
      [cronInText, createCallRecords('CronDelete', { id: 'c1' }), waitingRecord],
      'abandoned, c1 stopped',
    ],
  ]);
});

describe('a session that is interactive, and one that is not', () => {
  const monitor = createCallRecords(
    'Monitor',
    { command: 'tail -f log', persistent: true },
    'Monitor started (task m1, x)',
  );
  const epochs = [1, 2, 3].flatMap((n) => [
    waitingRecord,
    20,
    ...createNotificationRecords('m1', `<event>epoch ${n}</event>`),
  ]);
  test.each([
    ['a wait beside a server', [server, waitingRecord], 'open', 'stuck'],
    ['a wait on a loop', [watcher, waitingRecord], 'stuck', 'stuck'],
    [
      'a loop beside work that has just ended',
      [watcher, createSubagentRecords('a1'), waitingRecord, createEnqueueRecord(formatCompletedNotification('a1'))],
      'open',
      'stuck',
    ],
    ['a reply that starts no work', [followUpRecords, waitingRecord], 'open', 'abandoned'],
    ['a wait for nothing after a push', [followUpRecords, push, waitingRecord], 'abandoned', 'abandoned'],
    ['polls of a loop', [watcher, createThreeCalls('TaskOutput', { task_id: 'b1' })], 'stuck', 'stuck'],
    [
      'polls of a followed log',
      [createBackgroundCallRecords('b1', 'tail -f log'), createThreeCalls('TaskOutput', { task_id: 'b1' })],
      'open',
      'stuck',
    ],
    ['sleeps beside a loop', [watcher, createThreeCalls('Bash', { command: 'sleep 5; ls out' })], 'open', 'stuck'],
    [
      'a poll on the next day',
      [watcher, waitingRecord, 900, createUserRecord('Well?'), createCallRecords('TaskOutput', { task_id: 'b1' })],
      'open',
      'stuck',
    ],
    ["an hour of a Monitor's events", [monitor, epochs, waitingRecord], 'open', 'stuck'],
  ])('%s', (_, records, interactive, headless) => {
    const verdicts = [summarizeSessionFile(...records), summarizeHeadlessFile(...records)].map(
      (each) => each.split(',')[0],
    );
    expect(verdicts).toEqual([interactive, headless]);
  });

  test('the GitHub action is headless', () => {
    expect(
      summarizeRecords([createUserRecord('Go'), server, waitingRecord], {
        ...SESSION_FILE_FIELDS,
        entrypoint: 'claude-code-github-action',
      }),
    ).toMatch(/^stuck/);
  });
});

describe('the tasks of an earlier process', () => {
  const createLocalCommandRecord = (name) => createUserRecord(`<command-name>/${name}</command-name>`);
  testVerdicts(summarizeSessionFile, [
    [
      'are gone after /exit',
      [server, finishedRecord, createLocalCommandRecord('exit'), createUserRecord('Go on'), finishedRecord],
      'clean, b9 ended',
    ],
    [
      'but not after /cost',
      [server, finishedRecord, createLocalCommandRecord('cost'), createUserRecord('Go on'), finishedRecord],
      'leftovers, b9 running',
    ],
    [
      'are gone on resume',
      [server, finishedRecord, createHookRecord('SessionStart:resume'), createUserRecord('Go on'), finishedRecord],
      'clean, b9 ended',
    ],
    [
      'but not on compaction',
      [server, createHookRecord('SessionStart:compact'), finishedRecord],
      'leftovers, b9 running',
    ],
  ]);
});

describe('a file that is not a whole conversation', () => {
  testVerdicts(
    (...records) => summarizeRecords(records, SESSION_FILE_FIELDS),
    [
      ['local commands alone', [createUserRecord('<command-name>/clear</command-name>')], 'open'],
      [
        'bookkeeping alone',
        [{ type: 'summary', summary: 'A title' }, { type: 'custom-title' }, createEnqueueRecord('Go')],
        'unknown',
      ],
    ],
  );
  testVerdicts(
    (...records) => summarizeRecords(records, { ...SESSION_FILE_FIELDS, isSidechain: true }),
    [
      ["a subagent's answer", [createUserRecord('Warmup'), finishedRecord], 'clean'],
      ["a subagent's wait, which goes to its parent", [createUserRecord('Summarise'), waitingRecord], 'open'],
    ],
  );
});

describe('a headless run that stops waiting for its subagents', () => {
  const createTaskNotificationRecord = (task_id, status) =>
    createSystemRecord('task_notification', { task_id, status });
  const [waitingText, finishedText] = [
    createAssistantRecord(WAITING_MESSAGE, null),
    createAssistantRecord(FINISHED_MESSAGE, null),
  ];
  const wakeup = createCallRecords('ScheduleWakeup', {}, 'Next wakeup (in 600s)');
  const createDeferredResultRecords = (...records) => [
    '2.1.358',
    createSubagentRecords('a1'),
    ...records,
    createResultRecord(WAITING_MESSAGE),
  ];
  testVerdicts(summarizeStream, [
    [
      'stops them before the result',
      createDeferredResultRecords(waitingText, createTaskNotificationRecord('a1', 'stopped')),
      'abandoned, a1 stopped',
    ],
    [
      'has abandoned their work, although it says that it is done',
      createDeferredResultRecords(finishedText, createTaskNotificationRecord('a1', 'stopped')),
      'abandoned, a1 stopped',
    ],
    [
      "does so after a subagent's own task has ended",
      [
        '2.1.358',
        createSubagentRecords('a1'),
        watcher,
        createResultRecord(WAITING_MESSAGE),
        createTaskNotificationRecord('b1', 'completed'),
        createTaskNotificationRecord('a1', 'stopped'),
      ],
      'abandoned, a1 stopped, b1 completed',
    ],
    [
      'cancels a wake-up',
      createDeferredResultRecords(wakeup, waitingText, createTaskNotificationRecord('a1', 'stopped')),
      'abandoned, a1 stopped, wakeup running',
    ],
    [
      'is not one whose subagent reports',
      createDeferredResultRecords(waitingText, createTaskNotificationRecord('a1', 'completed')),
      'open, a1 completed',
    ],
    [
      'nor one whose subagent stops its server and reports',
      createDeferredResultRecords(
        server,
        waitingText,
        createTaskNotificationRecord('b9', 'stopped'),
        createTaskNotificationRecord('a1', 'completed'),
      ),
      'open, a1 completed, b9 stopped',
    ],
    [
      'nor one that stopped it and went on',
      createDeferredResultRecords(waitingText, createTaskNotificationRecord('a1', 'stopped'), finishedText),
      'clean, a1 stopped',
    ],
  ]);
  testVerdicts(summarizeHeadlessFile, [
    [
      'writes its cost as it exits',
      [createSubagentRecords('a1'), waitingRecord, { type: 'cost-state' }],
      'abandoned, a1 running',
    ],
    ['and until then may be woken', [createSubagentRecords('a1'), waitingRecord], 'open, a1 running'],
  ]);
});
