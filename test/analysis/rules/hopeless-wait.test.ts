import { expect, test } from 'vitest';
import { defineSessionRuleTests, END_TURN_WAITING, replayTimeline, START_AGENT, START_WATCHER } from './timeline.js';

const PRODUCER_GONE = 'the producer of t1 is gone';

defineSessionRuleTests('hopeless-wait', {
  valid: [
    ['a live producer', [START_AGENT, START_WATCHER, END_TURN_WAITING, 'the producer of t1 is alive'], 'open'],
    ['a waiter that does not block the agent', [START_AGENT, START_WATCHER, PRODUCER_GONE, 'edits a'], 'open'],
    [
      'a waiter beside a build, which will wake the agent',
      [START_AGENT, START_WATCHER, 'backgrounds t2: make', END_TURN_WAITING, PRODUCER_GONE],
      'open',
    ],
  ],
  invalid: [
    ['a turn that ended on it', [START_AGENT, START_WATCHER, END_TURN_WAITING, PRODUCER_GONE], 'stuck'],
    ['polls of it', [START_AGENT, START_WATCHER, 'polls t1', PRODUCER_GONE], 'stuck'],
    [
      'a blocked call, regardless of its timeout',
      [START_AGENT, 'starts with timeout 10m: tail -f log', 'the producer of call2 is gone'],
      'stuck',
    ],
  ],
});

test('a hopeless wait is not also reported as exceeding --max-wait', () => {
  expect(replayTimeline([START_AGENT, START_WATCHER, END_TURN_WAITING, PRODUCER_GONE, '3h pass']).rules).toEqual([
    'hopeless-wait',
  ]);
});
