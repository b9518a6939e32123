import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { claude } from '../../src/agents/claude/index.js';
import { Tracker } from '../../src/analysis/tracker.js';
import { resolveLimits } from '../../src/core/limits.js';
import { Clock } from '../../src/monitor/clock.js';
import { LiveSession } from '../../src/monitor/live-session.js';
import { createMonitor } from '../../src/monitor/monitor.js';
import { createTempDirectory } from '../support/cli.js';
import { appendToLog, createClaudeLogBuilder, MINUTE } from '../watch/support.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const suspendProcess = (durationMs) => vi.setSystemTime(Date.now() + durationMs);

test.each([undefined, () => {}])('createMonitor excludes a suspension from a stall, with onFinding %s', (onFinding) => {
  const monitor = createMonitor({ onFinding });
  monitor.feed(createClaudeLogBuilder('a').createPrompt());
  vi.advanceTimersByTime(10 * MINUTE);
  suspendProcess(600 * MINUTE);
  vi.advanceTimersByTime(4 * MINUTE);
  expect(monitor.verdict()).toBe('open');
  vi.advanceTimersByTime(2 * MINUTE);
  expect(monitor.findings()).toMatchObject([{ rule: 'stalled' }]);
});

test('createMonitor counts a jump of the `now` option as elapsed time', () => {
  let time = 0;
  const monitor = createMonitor({ now: () => time });
  monitor.feed(createClaudeLogBuilder('a').createPrompt());
  time += 16 * MINUTE;
  expect(monitor.verdict()).toBe('stuck');
});

test('createMonitor evaluates only unfinished sessions, and evicts finished ones without losing a verdict', () => {
  const findings = [];
  const monitor = createMonitor({ onFinding: ({ rule }) => findings.push(rule) });
  const [abandoned, stuck] = [createClaudeLogBuilder('abandoned'), createClaudeLogBuilder('stuck')];
  monitor.feed(abandoned.createPrompt() + abandoned.createWaitReply() + stuck.createStuckSession());
  for (let index = 0; index < 2500; index++)
    monitor.feed(createClaudeLogBuilder(`clean-${index}`).createCleanSession());
  const evaluateRules = vi.spyOn(Tracker.prototype, 'evaluateRules');
  vi.advanceTimersByTime(250);
  expect(evaluateRules.mock.contexts.map(({ session }) => session.id)).toEqual(['stuck', 'clean-2499']);
  evaluateRules.mockRestore();
  monitor.end();
  const { sessions } = monitor.report();
  expect(sessions.length).toBeLessThan(2200);
  const notClean = sessions.filter(({ verdict }) => verdict !== 'clean');
  expect(notClean.map(({ sessionId, verdict }) => [sessionId, verdict])).toEqual([
    ['abandoned', 'abandoned'],
    ['stuck', 'stuck'],
  ]);
  expect(findings).toEqual(expect.arrayContaining(['abandoned-wait', 'stuck-watch']));
});

test.each(['agent-1.jsonl', 'workflows/wf_1/agent-1.jsonl'])('growth of subagents/%s defers a stall', (name) => {
  const directory = createTempDirectory();
  const live = new LiveSession(claude, { limits: resolveLimits(), disable: [], clock: new Clock() });
  const pollAfter = (durationMs) => {
    vi.advanceTimersByTime(durationMs);
    live.applyEvent({ type: 'tick' });
    live.pollSubagents(join(directory, 'a.jsonl'));
    return live.evaluateRules().map(({ rule }) => rule);
  };
  live.applyEvent({ type: 'turn-started' });
  pollAfter(0);
  appendToLog(join(directory, 'a/subagents', name), '{}\n');
  expect([pollAfter(10 * MINUTE), pollAfter(10 * MINUTE), pollAfter(10 * MINUTE)]).toEqual([[], [], ['stalled']]);
});
