import { expect, test } from 'vitest';
import { chargeSubagentUsage } from '../../src/analysis/loss-totals.js';
import { createSessionReport } from '../../src/monitor/session-report.js';
import { replayTimeline } from './rules/timeline.js';

const MINUTE_MS = 60_000;
const LOOP = 'until [ -e done ]; do sleep 5; done';
const repeatLines = (count, ...lines) => Array(count).fill(lines).flat();
const pollFourTimes = repeatLines(4, 'polls b1 => no news', '1m pass');

/** Every tool call in a timeline costs 1,000 tokens and $0.01. */
function getReport(...lines) {
  const { tracker } = replayTimeline(['prompted', ...lines.flat()]);
  return createSessionReport(tracker, { file: 'log', skippedRecords: 0, notices: [] });
}

test.each([
  ['abandoned', ['edits a', 'edits b', "ends turn: I'll wait for the build to finish."]],
  ['blocked', ['runs: ls', 'runs: cat a', 'is denied: git push', 'ends turn: I need your permission to push.']],
])('a run that is %s puts its whole cost at risk', (verdict, lines) => {
  expect(getReport(lines, 'agent exits')).toMatchObject({ verdict, lost: { tokens: 2000, costUsd: 0.02 } });
});

test('the tokens of polls in an abandoned run are charged once', () => {
  const { verdict, findings, lost, usage } = getReport(
    `backgrounds b1: ${LOOP}`,
    pollFourTimes,
    "ends turn: I'll wait for it to finish.",
    '10m pass',
    'b1 is killed',
    'agent exits',
  );
  expect([verdict, lost.tokens, lost.ms]).toEqual(['abandoned', usage.tokens, 13 * MINUTE_MS]);
  expect(findings.find(({ rule }) => rule === 'poll-spin').lost.tokens).toBeGreaterThan(0);
});

test('the finished turns of an interactive session are not at risk', () => {
  const finishedTurn = ['a user is present', 'edits a', 'edits b', 'ends turn: Done.'];
  const report = getReport(
    finishedTurn,
    'prompted',
    'edits c',
    "ends turn: I'll wait for the build to finish.",
    'agent exits',
  );
  expect(report).toMatchObject({ verdict: 'abandoned', lost: { tokens: 1000 } });
});

test.each([
  ['tests that pass', 'npm test', 'b1 has completed', undefined],
  ['tests that fail', 'npm test', 'b1 has failed', undefined],
  ['tests under a timeout that fail', 'timeout 600 npm test', 'b1 has failed', undefined],
  ['work that is stopped', 'npm test', 'b1 is stopped', undefined],
  ['a wait that succeeds', LOOP, 'b1 has completed', undefined],
  ['a wait that is stopped', LOOP, 'b1 is stopped', 3 * MINUTE_MS],
  ['a wait that times out', `timeout 240 sh -c '${LOOP}'`, 'b1 has failed', 3 * MINUTE_MS],
])('time lost by polling %s', (_, command, ending, expectedMs) => {
  const { lost } = getReport(`backgrounds b1: ${command}`, pollFourTimes, ending, 'ends turn: Done.', 'agent exits');
  expect(lost.ms).toBe(expectedMs);
  expect(lost.tokens).toBeGreaterThan(0);
});

test('sleeping between checks is lost only if the run ends without a result', () => {
  const checks = repeatLines(4, 'runs: sleep 60; cat status => pending', '1m pass');
  const succeeded = getReport(checks, 'runs: sleep 60; cat status => passed', 'ends turn: Done.', 'agent exits');
  const abandoned = getReport(checks, "ends turn: I'll wait for CI to finish.", 'agent exits');
  expect([succeeded.lost.ms, abandoned.lost.ms]).toEqual([undefined, 3 * MINUTE_MS]);
});

test('a wait that exceeded --max-wait is no longer lost once it succeeds', () => {
  const { tracker } = replayTimeline([
    'prompted',
    `backgrounds b1: ${LOOP}`,
    "ends turn: I'll wait for it.",
    '1h pass',
  ]);
  const getLostMs = () => createSessionReport(tracker, { file: 'log', skippedRecords: 0, notices: [] }).lost.ms;
  expect(getLostMs()).toBe(60 * MINUTE_MS);
  tracker.applyEvent({ type: 'task-ended', taskId: 'b1', status: 'completed' });
  tracker.evaluateRules();
  expect(getLostMs()).toBeUndefined();
});

test("a subagent's log adds its usage to the cost at risk", () => {
  const parent = getReport('edits a', "ends turn: I'll wait for the build to finish.", 'agent exits');
  chargeSubagentUsage(parent, getReport('edits b', 'edits c'));
  expect(parent.lost).toMatchObject({ tokens: 3000, costUsd: 0.03 });
});
