import { expect, test } from 'vitest';
import { resolveLimits } from '../../../src/core/limits.js';
import { formatResumeMessage } from '../../../src/monitor/agent-messages.js';
import { replayTimeline } from './timeline.js';

const SPIN = '60 times: runs: pwd => /srv/app';
const SLOW_POLLS = '50 times: runs for 1m: sleep 60; cat export.status => pending';
const BUILD = 'backgrounds t1: make release';
const WATCHER = 'backgrounds t1: until [ -f done ]; do sleep 5; done';
const SERVER = 'backgrounds t1: npm run dev';
const SUBAGENT_SPIN = '60 times: subagent call1 runs: grep -r parse . => none';
const FINISHES = 'ends turn: The bug is fixed and all tests pass.';

test.each([
  ['one call', [SPIN]],
  ['a failing command', ['60 times: runs: npm test => 1 failed']],
  ['a cycle of two', ['30 times: runs: git status => clean, then runs: ls => a']],
  ['a cycle of six', [`12 times: ${[...'abcdef'].map((name) => `runs: cat ${name} => text`).join(', then ')}`]],
  [
    'an edit and its reverse',
    ['20 times: edits a, then runs: npm test => A fails, then edits b, then runs: npm test => B fails'],
  ],
  ['no-op commands whose text varies', ['60 times: runs: echo idle-{n} => idle-{n}']],
  ['different no-op programs', ['20 times: runs: true, then runs: : {n}, then runs: printf "a; {n}" => {n}']],
  ['a no-op that prints the time', ['60 times: runs: echo "waiting $(date)" => {n}']],
  ['a command whose comment varies', ['60 times: runs: cat status # try {n} => pending']],
  ['a poll between varying no-ops', ['30 times: runs: cat status => pending, then runs: echo try {n} => {n}']],
  ['polls with no task, past --max-wait', [SLOW_POLLS]],
  ['polls whose sleeps vary', ['50 times: runs for 1m: sleep {n}; cat status => pending']],
  ['bare sleeps', ['50 times: runs for 1m: sleep {n}']],
  ['a slow command that keeps failing', ['12 times: runs for 5m and fails: npm test => 1 failed']],
  ['a slow command that succeeds, past --max-work', ['30 times: runs for 5m: npm test => ok']],
  ['polls of a task that has ended', [BUILD, 't1 completed', '60 times: polls t1 => done']],
  ['a call beside a server', [SERVER, SPIN]],
  ['a call beside an idle daemon', ['a detached process is none', SPIN]],
  ['a call beside work, past --max-work', [BUILD, '130 times: runs: echo {n}, then 1m pass']],
  ['a message that a hook forces', ['60 times: ends turn: Not yet., then a hook continues the turn']],
  ['a message in a goal loop', ['60 times: prompted, then ends turn: No change.']],
  ['a slow goal loop', ['50 times: prompted, then ends turn: No change., then 1m pass']],
  [
    'a goal loop in an interactive session',
    ['a user is present', '60 times: prompted, then a hook continues the turn, then ends turn: No change.'],
  ],
  ['turns with the same call', ['30 times: prompted, then runs: git diff => none, then ends turn: No change.']],
  ['a subagent', ['starts tool Agent', SUBAGENT_SPIN]],
  ['a background subagent', ['delegates a1', SUBAGENT_SPIN]],
  [
    'two subagents that both repeat',
    ['delegates a1', 'delegates a2', '60 times: subagent call1 runs: ls, then subagent call2 runs: ls'],
  ],
  ['a repeat in progress', [SPIN, 'starts: pwd']],
])('is stuck on %s', (_, timeline) => {
  const { rules, verdict } = replayTimeline(timeline);
  expect([verdict, ...new Set(rules)]).toEqual(['stuck', 'no-progress']);
});

test.each([
  ['49 repeats', ['50 times: runs: pwd => /srv/app']],
  ['polls within --max-wait', ['200 times: runs for 5s: sleep 5; cat status => pending']],
  ['polls with a separate short sleep', ['100 times: runs: cat status => pending, then runs: sleep 1']],
  ['a command that waits internally', ['100 times: runs for 10s: ./status.sh => pending']],
  ['polls whose answer changes', ['100 times: runs for 1m: sleep 60; tail -1 log => step {n}']],
  ['an answer that alternates', ['60 times: runs: cat state => busy, then runs: cat state => idle']],
  ['similar calls on different files', ['100 times: runs: npx eslint src/file{n}.ts => ok']],
  ['echo commands that write files', ['100 times: runs: echo {n} > file{n}.txt']],
  ['echo commands that read files', ['100 times: runs: echo "$(cat file{n})" => same']],
  ['echo before real commands', ['100 times: runs: echo next && rm file{n} => next']],
  ['edit-test cycles', ['100 times: edits file{n}, then runs: npm test => 1 failed']],
  ['a slow passing test, repeated to find flakiness', ['20 times: runs for 5m: npm test => ok']],
  ['three long sleeps', ['3 times: runs for 1h: sleep 3600; cat status => pending']],
  ['a long sleep in progress', ['4 times: runs for 1m: sleep 60', 'starts: sleep 3600', '50m pass']],
  ['a gap in the log', ['3 times: runs: git status => clean', '8h pass', 'runs: git status => clean']],
  ['quick polls of a build', [BUILD, '100 times: polls t1 => running']],
  ['slow polls beside a build', [BUILD, SLOW_POLLS]],
  ['no-ops beside a build', [BUILD, '100 times: runs: echo waiting {n}']],
  ['polls beside a wait whose producer is alive', [WATCHER, 'the producer of t1 is alive', SPIN]],
  ['polls beside a wait with a deadline', ['backgrounds t1: timeout 3600 sh -c "until ls a; do sleep 5; done"', SPIN]],
  ['polls beside a wait with a tool timeout', ['backgrounds t1 with timeout 1h: tail -f build.log', SPIN]],
  ['polls beside a detached build', ['a detached process is progressing', SPIN, SLOW_POLLS]],
  ['polls beside a detached sleep', ['a detached process is presumed', SPIN]],
  ['polls beside a durable job', ['a durable job is running', SPIN, SLOW_POLLS, SLOW_POLLS, SLOW_POLLS]],
  ['polls of a job from another run', ['100 times: runs: stuckwatch job poll build => running']],
  ['polls beside a subagent', ['delegates a1', SPIN]],
  ['the first polls after a build', [BUILD, SPIN, 't1 completed', 'runs: pwd => /srv/app']],
  ['a person who asks again', ['a user is present', '100 times: prompted, then runs: git status, then ends turn: OK.']],
  ['a host that asks again', ['stuckwatch starts the agent for a host', '100 times: prompted, then ends turn: OK.']],
  ['permission prompts', ['a user is present', '5 times: runs for 1h: git status => clean']],
  ['an hourly prompt', ['100 times: prompted, then ends turn: No change., then 1h pass']],
  ['turns that a monitor starts', ['monitors m1 for 1h: tail -f log', '100 times: woken, then ends turn: Noted.']],
  ['turns whose message changes', ['100 times: ends turn: Item {n} is done., then a hook continues the turn']],
  ['turns that do work', ['100 times: edits file{n}, then ends turn: Done., then a hook continues the turn']],
  ['a hook that waits', ['100 times: ends turn: Not yet., then 10s pass, then a hook continues the turn']],
  ['many subagents with the same call', ['starts tool Agent', '100 times: subagent s{n} runs: pwd => /srv/app']],
  ['a subagent beside one that is thinking', ['delegates a1', 'delegates a2', SUBAGENT_SPIN]],
  ['a subagent beside a command of the main thread', ['delegates a1', 'starts: make', SUBAGENT_SPIN]],
  [
    'a subagent while the main thread works',
    ['delegates a1', '100 times: subagent call1 runs: ls, then edits file{n}'],
  ],
  ['a subagent that has ended', ['delegates a1', SUBAGENT_SPIN, 'a1 completed']],
  ['a different call in progress', [SPIN, 'starts: make']],
  ['an agent that has moved on', [SPIN, 'edits a']],
  ['an agent that has finished', [SPIN, FINISHES]],
  ['a new attempt', [SPIN, 'stuckwatch starts the agent', 'runs: pwd => /srv/app']],
])('is not stuck on %s', (_, timeline) => {
  const { findings, verdict } = replayTimeline(timeline);
  expect(findings.filter(({ rule, severity }) => rule === 'no-progress' && severity === 'error')).toEqual([]);
  expect(verdict).not.toBe('stuck');
});

test('maxRepeats counts the steps after the first', () => {
  const getVerdict = (count) => replayTimeline(`${count} times: runs: pwd`, { maxRepeats: 5 }).verdict;
  expect([getVerdict(5), getVerdict(6)]).toEqual(['open', 'stuck']);
});

test.each([0, -1, 2.5, Number.NaN])('rejects maxRepeats %s', (maxRepeats) => {
  expect(() => resolveLimits({ maxRepeats })).toThrow(`--max-repeats must be an integer >= 1, got ${maxRepeats}`);
});

test.each([
  ['messages', '5 times: prompted, then ends turn: No change.'],
  ['no-op commands', '12 times: runs: echo {n}'],
])('warns about %s within the limits', (_, timeline) => {
  const { findings, verdict } = replayTimeline(timeline);
  expect(findings).toMatchObject([{ rule: 'no-progress', severity: 'warning' }]);
  expect(verdict).not.toBe('stuck');
});

test('keeps a resolved finding with its loss after the agent has moved on', () => {
  const { tracker } = replayTimeline(['60 times: runs: pwd, then 1s pass', FINISHES]);
  expect(tracker.getFindings()).toMatchObject([
    { rule: 'no-progress', resolved: true, lost: { ms: 59_000, tokens: 59_000 } },
  ]);
});

test('charges each request to one thread', () => {
  const { findings } = replayTimeline([
    'delegates a1',
    '5 times: subagent call1 runs: ls, then subagent call2 runs: ls, then subagent call3 runs: cat file{n}',
  ]);
  expect(findings.map(({ rule, lost }) => [rule, lost.tokens])).toEqual([
    ['repeated-call', 4000],
    ['repeated-call', 4000],
  ]);
});

test('replaces the earlier warning, so that its loss is counted once', () => {
  const { tracker } = replayTimeline('5 times: runs: pwd', { maxRepeats: 5 });
  expect(tracker.getFindings()).toMatchObject([{ rule: 'repeated-call' }]);
  const call = { callId: 'last', tool: 'Bash', kind: 'shell', signature: 'pwd', command: 'pwd' };
  tracker.applyEvent({ type: 'call-started', ...call });
  tracker.applyEvent({ type: 'call-ended', callId: 'last', outcome: 'ok', digest: () => '' });
  tracker.evaluateRules();
  expect(tracker.getFindings()).toMatchObject([{ rule: 'no-progress', lost: { tokens: 4000 } }]);
});

test('names an unbounded wait as the task to stop', () => {
  expect(replayTimeline([WATCHER, '60 times: runs: echo {n}']).findings).toMatchObject([
    { rule: 'no-progress', taskId: 't1' },
  ]);
  expect(replayTimeline([SERVER, SPIN]).findings[0].taskId).toBeUndefined();
});

test('leaves a wait that has exceeded --max-wait to stuck-watch', () => {
  const { rules } = replayTimeline([WATCHER, '60 times: polls t1 => running', '1h pass']);
  expect(rules).toEqual(['stuck-watch', 'poll-spin']);
});

test('does not report the polls with which Codex waits for a running command', () => {
  expect(replayTimeline(['agent: Codex', 'backgrounds t1: cargo test', '20 times: polls t1']).rules).toEqual([]);
  expect(replayTimeline(['agent: Codex', WATCHER, '20 times: polls t1']).rules).toEqual(['poll-spin']);
});

test('tells a resumed agent each step that it repeated', () => {
  const { findings } = replayTimeline('30 times: runs: git status => clean, then runs: ls src => a');
  expect(formatResumeMessage(findings)).toContain('Repeated Bash call: git status\nRepeated Bash call: ls src');
});
