import { expect, test } from 'vitest';
import { replayTimeline, START_AGENT } from './rules/timeline.js';

const getRuleIds = (timeline) =>
  replayTimeline(timeline)
    .tracker.getFindings()
    .map(({ rule }) => rule);

test.each([
  ['an editor that the agent has disabled', 'runs: git rebase --continue', 'interactive-prompt'],
  ['a pipe that its tool does not wait for', 'runs: npm start &', 'pipe-holder'],
  ['a loop that its tool kills', 'backgrounds t1 with timeout 1m: until [ -f x ]; do sleep 1; done', 'unbounded-loop'],
])('a supervised run gets no warning of %s', (_, call, rule) => {
  expect(getRuleIds([call])).toContain(rule);
  expect(getRuleIds([START_AGENT, call])).toEqual([]);
});

test.each([
  ['Claude Code', 'runs: until [ -f x ]; do sleep 1; done', 'unbounded-loop'],
  ['OpenCode', 'runs: npm start &', 'pipe-holder'],
])('a supervised run of %s gets a warning of %s', (agent, call, rule) => {
  expect(getRuleIds([`agent: ${agent}`, START_AGENT, call])).toContain(rule);
});
