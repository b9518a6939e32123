import { expect, test } from 'vitest';
import { END_TURN_DONE, replayTimeline, START_AGENT } from './rules/timeline.js';

test.each([
  ['a log that stops in a turn', ['prompted', 'runs: make', 'log ends'], 'open'],
  ['an exit with status 0 in a turn', [START_AGENT, 'prompted', 'runs: make', 'agent exits'], 'failed'],
  ['an exit after the turn', [START_AGENT, 'prompted', END_TURN_DONE, 'agent exits'], 'clean'],
  ['a command that is no agent', [START_AGENT, 'agent exits'], 'unknown'],
])('%s', (_, timeline, verdict) => {
  expect(replayTimeline(timeline).verdict).toBe(verdict);
});
