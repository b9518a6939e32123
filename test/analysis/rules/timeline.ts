// The notation of the session rules' tests and doc pages: one event per line, applied to a real tracker.
import { expect, test } from 'vitest';
import { claude } from '../../../src/agents/claude/index.js';
import { AGENTS } from '../../../src/agents/index.js';
import { Tracker } from '../../../src/analysis/tracker.js';
import { parseDuration } from '../../../src/core/duration.js';
import { type DeadlineOptions, resolveLimits } from '../../../src/core/limits.js';

/** Expands each line of the form `N times: EVENT, then EVENT`. `{n}` becomes the number of the round. */
const expandRepeats = (lines: string[]) =>
  lines.flatMap((text) => {
    const [, count, events] = /^(\d+) times: (.*)$/.exec(text) ?? [text, '1', text];
    return Array.from({ length: Number(count) }, (_, index) =>
      events.replaceAll('{n}', `${index + 1}`).split(', then '),
    ).flat();
  });

export function replayTimeline(timeline: string | string[], options: DeadlineOptions = {}) {
  const lines = expandRepeats([timeline].flat().flatMap((text) => text.trim().split('\n')));
  const agent = AGENTS.find(({ title }) => lines[0] === `agent: ${title}`);
  const tracker = new Tracker(agent ?? claude, { limits: resolveLimits(options), disable: [] });
  const sample = { operations: new Map(), orphans: [], otherWork: false, readingStdin: false };
  let at = Date.parse('2027-01-01T00:00:00Z');
  let line = 0;
  const applyEvent = (event) => tracker.applyEvent(event, { at, line });
  const startCall = (fields) =>
    applyEvent({
      type: 'call-started',
      callId: `call${line}`,
      tool: 'Bash',
      kind: 'shell',
      signature: fields.command ?? '',
      ...fields,
    });
  const endCall = (result = '', outcome = 'ok') =>
    applyEvent({ type: 'call-ended', callId: `call${line}`, outcome, digest: () => result });
  const simulateCall = (fields, result?: string, task?: object) => {
    applyEvent({ type: 'usage', tokens: 1000, costUsd: 0.01 });
    startCall(fields);
    if (task) applyEvent({ type: 'task-started', callId: `call${line}`, ...task });
    endCall(result);
  };
  const applySample = (id, fields) => {
    sample.operations.set(id, {
      pids: [1],
      working: false,
      kept: false,
      idlePorts: [],
      producer: { state: 'unknown' },
      ...fields,
    });
    applyEvent({ type: 'process-sample', sample });
  };
  const EVENTS: [RegExp, (...parts: string[]) => void][] = [
    [/^agent: /, () => {}],
    [
      /^stuckwatch starts the agent( for a host)?$/,
      (host) => applyEvent({ type: 'agent-started', hasExternalInput: !!host, resumed: false }),
    ],
    [/^(?:prompted|woken)$/, () => applyEvent({ type: 'turn-started' })],
    [/^runs: (.*?)(?: => (.*))?$/, (command, result) => simulateCall({ command }, result)],
    [
      /^starts(?: with timeout (\w+))?: (.*)$/,
      (timeout, command) => startCall({ command, timeoutMs: timeout && parseDuration(timeout) }),
    ],
    [/^starts tool (\w+)$/, (tool) => startCall({ tool, kind: 'other' })],
    [/^edits (.*)$/, (signature) => simulateCall({ tool: 'Edit', kind: 'other', signature })],
    [
      /^backgrounds (\w+)(?: with timeout (\w+))?: (.*)$/,
      (taskId, timeout, command) =>
        simulateCall({ command, background: true, timeoutMs: timeout && parseDuration(timeout) }, taskId, {
          taskId,
          kind: 'shell',
        }),
    ],
    [
      /^monitors (\w+) for (\w+): (.*)$/,
      (taskId, duration, command) =>
        simulateCall({ command, background: true, selfLimiting: true }, taskId, {
          taskId,
          kind: 'monitor',
          deadlineMs: parseDuration(duration),
        }),
    ],
    [
      /^delegates (\w+)$/,
      (taskId) => simulateCall({ tool: 'Agent', kind: 'other' }, taskId, { taskId, kind: 'agent' }),
    ],
    [
      /^polls (\w+)(?: => (.*))?$/,
      (taskId, result) => simulateCall({ tool: 'TaskOutput', kind: 'poll', taskId }, result),
    ],
    [
      /^(is denied|times out): (.*)$/,
      (outcome, command) => {
        startCall({ command });
        endCall('', outcome === 'is denied' ? 'denied' : 'timed-out');
      },
    ],
    [
      /^subagent (\w+) backgrounds (\w+): (.*)$/,
      (subagent, taskId, command) =>
        simulateCall({ command, background: true, subagent }, taskId, { taskId, kind: 'shell' }),
    ],
    [/^subagent (\w+) reports: (.*)$/, (callId, text) => applyEvent({ type: 'subagent-reported', callId, text })],
    [/^a hook continues the turn$/, () => applyEvent({ type: 'turn-continued' })],
    [
      /^subagent (\w+) runs: (.*?)(?: => (.*))?$/,
      (subagent, command, result) => simulateCall({ command, subagent }, result),
    ],
    [
      /^runs for (\w+)( and fails)?: (.*?)(?: => (.*))?$/,
      (duration, fails, command, result) => {
        startCall({ command });
        at += parseDuration(duration);
        endCall(result, fails ? 'error' : 'ok');
      },
    ],
    [
      /^a durable job is running$/,
      () => applyEvent({ type: 'process-sample', sample: { ...sample, hasRunningJobs: true } }),
    ],
    [
      /^a detached process is (progressing|presumed|quiet|none)$/,
      (remainingWork) => {
        sample.orphans.push({ pid: 7, pids: [7], commandLine: 'make', ports: [], heldStreams: [], remainingWork });
        applyEvent({ type: 'process-sample', sample });
      },
    ],
    [/^a user is present$/, () => applyEvent({ type: 'session-info', interactive: true })],
    [/^ends turn: (.*)$/, (text) => applyEvent({ type: 'turn-ended', text })],
    [/^retries in (\w+)$/, (duration) => applyEvent({ type: 'retry', delayMs: parseDuration(duration) })],
    [
      /^(\w+) (?:is |has )?(completed|failed|killed|stopped)$/,
      (taskId, status) => applyEvent({ type: 'task-ended', taskId, status }),
    ],
    [/^(\w+) sits idle on port (\d+)$/, (id, port) => applySample(id, { idlePorts: [Number(port)] })],
    [
      /^the producer of (\w+) is (alive|gone)$/,
      (id, state) => applySample(id, { producer: { state, proof: 'its producer has exited' } }),
    ],
    [
      /^orphan( at work)?(?: on port (\d+))?( holding the call)?: (.*)$/,
      (isActive, port, blocksCall, commandLine) => {
        const holds = blocksCall ? ['stdout'] : [];
        sample.orphans.push({
          pid: 4242,
          pids: [4242],
          commandLine,
          ports: port ? [Number(port)] : [],
          heldStreams: holds,
          idle: !isActive,
          blocksCall: !!blocksCall,
        });
        applyEvent({ type: 'process-sample', sample });
      },
    ],
    [
      /^(\w+) pass$/,
      (duration) => {
        applyEvent({ type: 'tick' });
        at += parseDuration(duration);
        applyEvent({ type: 'tick' });
      },
    ],
    [/^log ends$/, () => applyEvent({ type: 'input-ended' })],
    [/^agent exits$/, () => applyEvent({ type: 'agent-exited' })],
  ];
  for (const text of lines.map((item) => item.trim())) {
    line += 1;
    const [pattern, apply] = EVENTS.find(([item]) => item.test(text)) ?? [];
    if (!apply) throw new Error(`Timeline line ${line} matches no event: ${text}`);
    apply(...pattern.exec(text).slice(1));
  }
  const { current } = tracker.evaluateRules();
  return { tracker, findings: current, rules: current.map(({ rule }) => rule), verdict: tracker.getVerdict().verdict };
}

/** Each case is a name, a timeline and the expected verdict. */
export function defineSessionRuleTests(rule: string, { valid, invalid }) {
  test.each(valid)('allows %s', (_, timeline, verdict) => {
    const result = replayTimeline(timeline);
    expect(result.rules).not.toContain(rule);
    expect(result.verdict).toBe(verdict);
  });
  test.each(invalid)('finds %s', (_, timeline, verdict) => {
    const result = replayTimeline(timeline);
    expect(result.rules).toContain(rule);
    expect(result.verdict).toBe(verdict);
  });
}

export const START_WATCHER = 'backgrounds t1: until [ -f done ]; do sleep 5; done';
export const END_TURN_WAITING = "ends turn: I'll report back when it finishes.";
export const END_TURN_DONE = 'ends turn: The bug is fixed and all tests pass.';
export const START_AGENT = 'stuckwatch starts the agent';
