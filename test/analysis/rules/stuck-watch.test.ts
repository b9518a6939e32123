import { expect, test } from 'vitest';
import {
  defineSessionRuleTests,
  END_TURN_DONE,
  END_TURN_WAITING,
  replayTimeline,
  START_AGENT,
  START_WATCHER,
} from './timeline.js';

const RESTART_WATCHER = 'backgrounds t2: until [ -f done ]; do echo again; sleep 30; done';
const LOOP_WITH_TIMEOUT = 'backgrounds t1 with timeout 1h: until [ -f done ]; do sleep 5; done';
const createPollLines = (count, interval) =>
  Array.from({ length: count }, (_, index) => [`polls t1 => tick ${index}`, `${interval} pass`]).flat();
const createMonitorLines = (id) => [`monitors ${id} for 30m: until [ -f done ]; do sleep 5; done`, END_TURN_WAITING];
const createExpiryLines = (id) => ['30m pass', `${id} is killed`, 'woken'];

defineSessionRuleTests('stuck-watch', {
  valid: [
    ['a watcher inside --max-wait', [START_WATCHER, END_TURN_WAITING, '44m pass'], 'open'],
    [
      'a wait that was woken',
      [START_WATCHER, END_TURN_WAITING, '20m pass', 't1 completed', 'woken', END_TURN_DONE, 'log ends'],
      'clean',
    ],
    ['a quiet build', ['backgrounds t1: make release', END_TURN_WAITING, '1h pass'], 'open'],
    ['gh run watch', ['backgrounds t1: gh run watch 7', END_TURN_WAITING, 'log ends'], 'open'],
    ['a command that does not parse', ['backgrounds t1: until (((', END_TURN_WAITING, '1h pass'], 'open'],
    [
      'a loop under timeout',
      ["backgrounds t1: timeout 2h sh -c 'until [ -f x ]; do sleep 1; done'", END_TURN_WAITING, '1h pass'],
      'open',
    ],
    ['a watcher beside a subagent', [START_WATCHER, 'delegates a1', END_TURN_WAITING, '1h pass'], 'open'],
    ['a live producer', [START_WATCHER, 'the producer of t1 is alive', END_TURN_WAITING, '1h pass'], 'open'],
    [
      'time that the agent spent working',
      [START_WATCHER, 'edits a', '1h pass', 'edits b', END_TURN_WAITING, '1m pass'],
      'open',
    ],
    [
      'a new wait after real work',
      [
        START_WATCHER,
        END_TURN_WAITING,
        '40m pass',
        't1 is killed',
        'woken',
        'edits a',
        RESTART_WATCHER,
        END_TURN_WAITING,
        '40m pass',
      ],
      'open',
    ],
    [
      'a new wait after one that completed',
      [
        START_WATCHER,
        END_TURN_WAITING,
        '40m pass',
        't1 completed',
        'woken',
        RESTART_WATCHER,
        END_TURN_WAITING,
        '40m pass',
      ],
      'open',
    ],
    [
      'a declared deadline',
      [...createMonitorLines('t1'), ...createExpiryLines('t1'), ...createMonitorLines('t2'), '29m pass'],
      'open',
    ],
    [
      'a log saved in polls beside work',
      [START_WATCHER, 'backgrounds t2: make', ...createPollLines(3, '1m'), 'log ends'],
      'open',
    ],
    [
      'a log saved during a poll, after earlier polls were interrupted by an edit',
      [START_WATCHER, ...createPollLines(2, '1m'), 'edits a', 'polls t1', 'log ends'],
      'open',
    ],
    [
      'time spent reading after a poll',
      [START_WATCHER, 'polls t1', '40m pass', 'runs: cat a.ts', '10m pass', 'polls t1'],
      'open',
    ],
    [
      'time that went to a build beside it',
      [
        START_WATCHER,
        'backgrounds t2: make',
        END_TURN_WAITING,
        '1h pass',
        't2 completed',
        'woken',
        END_TURN_WAITING,
        '1m pass',
      ],
      'open',
    ],
    ['a loop that the CLI is about to end at its timeout', [LOOP_WITH_TIMEOUT, END_TURN_WAITING, '1h pass'], 'open'],
    ['a loop inside the timeout that it was given', [LOOP_WITH_TIMEOUT, END_TURN_WAITING, '59m pass'], 'open'],
    ['a log saved during one poll', [START_WATCHER, 'polls t1', 'log ends'], 'open'],
    [
      'sleeps while a server is up',
      ['backgrounds t1: python3 -m http.server', 'runs: sleep 60', '1h pass', 'log ends'],
      'open',
    ],
  ],
  invalid: [
    ['a watcher past --max-wait', [START_WATCHER, END_TURN_WAITING, '45m pass'], 'stuck'],
    ['a log that ends on it', [START_WATCHER, END_TURN_WAITING, 'log ends'], 'stuck'],
    ['a wait for a follower', ['backgrounds t1: tail -f build.log', END_TURN_WAITING, '45m pass'], 'stuck'],
    ['polls of a loop whose output changes', [START_WATCHER, ...createPollLines(5, '10m')], 'stuck'],
    ['a log that ends in such polls', [START_WATCHER, ...createPollLines(3, '1m'), 'log ends'], 'stuck'],
    [
      'a loop that has outlived the timeout that it was given',
      [LOOP_WITH_TIMEOUT, END_TURN_WAITING, '61m pass'],
      'stuck',
    ],
    [
      'polls with echoes and read-only commands between them',
      [
        START_WATCHER,
        ...[1, 2, 3].flatMap((n) => ['polls t1', '15m pass', `runs: echo round ${n}`, 'runs: git status; date']),
        'polls t1',
      ],
      'stuck',
    ],
    ['polls by shell', [START_WATCHER, 'runs: sleep 600; cat /tmp/tasks/t1.output', '46m pass'], 'stuck'],
    [
      'a restarted copy of the watcher',
      [
        START_WATCHER,
        END_TURN_WAITING,
        '40m pass',
        't1 is killed',
        'woken',
        'runs: ls done',
        RESTART_WATCHER,
        END_TURN_WAITING,
        '6m pass',
      ],
      'stuck',
    ],
    [
      'a deadline that is renewed repeatedly',
      [
        ...createMonitorLines('t1'),
        ...createExpiryLines('t1'),
        ...createMonitorLines('t2'),
        ...createExpiryLines('t2'),
        ...createMonitorLines('t3'),
        '1s pass',
      ],
      'stuck',
    ],
    ['a loop in the foreground', [START_AGENT, 'starts: until [ -f done ]; do sleep 5; done', '45m pass'], 'stuck'],
  ],
});

test('a server alongside a stuck watcher is not reported', () => {
  const { findings } = replayTimeline([
    'backgrounds t0: python3 -m http.server',
    START_WATCHER,
    END_TURN_WAITING,
    '45m pass',
  ]);
  expect(findings.map(({ taskId }) => taskId)).toEqual(['t1']);
});

test('an earlier wait that ended by a kill is reported with its duration, and does not affect the verdict', () => {
  const { tracker, verdict } = replayTimeline([
    START_WATCHER,
    END_TURN_WAITING,
    '10m pass',
    't1 is killed',
    'woken',
    END_TURN_DONE,
    'log ends',
  ]);
  expect(verdict).toBe('clean');
  expect(tracker.getFindings()[0]).toMatchObject({
    rule: 'stuck-watch',
    resolved: true,
    taskId: 't1',
    lost: { ms: 600_000 },
  });
});
