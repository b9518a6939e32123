import { expect, test } from 'vitest';
import { defineSessionRuleTests, replayTimeline } from './timeline.js';

const BUILD = 'backgrounds t1: make release';
const repeatLines = (count, ...lines) => Array(count).fill(lines).flat();

defineSessionRuleTests('poll-spin', {
  valid: [
    ['two polls', [BUILD, ...repeatLines(2, 'polls t1 => running')], 'open'],
    [
      'answers that change',
      [BUILD, 'polls t1 => 1/9', 'polls t1 => 2/9', 'polls t1 => 3/9', 'polls t1 => 4/9'],
      'open',
    ],
    [
      'work between polls',
      [BUILD, 'polls t1', 'edits a', 'polls t1', 'edits b', 'polls t1', 'edits c', 'polls t1'],
      'open',
    ],
  ],
  invalid: [
    ['three polls with the same result', [BUILD, ...repeatLines(3, 'polls t1 => running')], 'open'],
    ['polls with sleeps between them', [BUILD, ...repeatLines(4, 'polls t1 => running', 'runs: sleep 30')], 'open'],
    ['polls by shell', [BUILD, ...repeatLines(3, 'runs: sleep 60; tail build.log => linking')], 'open'],
    ['polls of something outside the run', repeatLines(3, 'runs: sleep 60; gh run view 7 => queued'), 'open'],
  ],
});

test('one poll sequence is one finding, with its lost time and tokens', () => {
  const { findings } = replayTimeline([BUILD, ...repeatLines(4, 'polls t1 => running', 'runs: sleep 30', '10m pass')]);
  expect(findings).toMatchObject([{ taskId: 't1', line: 2, lost: { ms: 1_800_000, tokens: 6000 } }]);
});
