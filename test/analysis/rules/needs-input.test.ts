import { expect, test } from 'vitest';
import { defineSessionRuleTests, END_TURN_DONE, END_TURN_WAITING, replayTimeline, START_AGENT } from './timeline.js';

const DENY_PUSH = 'is denied: git push';
const EDIT = 'edits notes.md';
const ASK = 'ends turn: I have not started. Should I use the staging key or the production key?';
const ASK_AT_LENGTH = ASK.replace(': ', `: ${'The two keys differ in scope. '.repeat(40)}`);
const GIVE_UP = 'ends turn: I could not push the branch.';
const SERVER = 'backgrounds t1: python3 -m http.server';

defineSessionRuleTests('needs-input', {
  valid: [
    ['a denial that was worked round', [DENY_PUSH, EDIT, END_TURN_DONE, 'log ends'], 'clean'],
    ['a denied last step of finished work', [EDIT, 'is denied: npm run lint', END_TURN_DONE, 'log ends'], 'clean'],
    ['a denied command that succeeded later', [DENY_PUSH, 'runs: git push', GIVE_UP, 'log ends'], 'clean'],
    ['a denial long before another failure', [DENY_PUSH, EDIT, EDIT, EDIT, GIVE_UP, 'log ends'], 'clean'],
    ['a denial before the last prompt', [DENY_PUSH, GIVE_UP, 'prompted', END_TURN_DONE, 'log ends'], 'clean'],
    ['a denial during a wait', ['backgrounds t1: make', DENY_PUSH, END_TURN_WAITING, 'log ends'], 'open'],
    ['a denial in an interactive session', ['a user is present', DENY_PUSH, GIVE_UP, 'log ends'], 'clean'],
    ['a question to a host', [`${START_AGENT} for a host`, ASK, 'agent exits'], 'clean'],
    ['a question in a conversation', [END_TURN_DONE, 'prompted', ASK, 'log ends'], 'clean'],
    ['a question that a Stop hook may still answer', [START_AGENT, ASK, '5s pass'], 'clean'],
    ['a question in a report of work', [EDIT, EDIT, EDIT, ASK_AT_LENGTH, 'log ends'], 'clean'],
    ['an offer after finished work', [EDIT, `${END_TURN_DONE} Shall I open a PR too?`, 'log ends'], 'clean'],
  ],
  invalid: [
    ['a run whose every call was denied', [DENY_PUSH, END_TURN_DONE, 'log ends'], 'blocked'],
    ['a denial with no final message', [EDIT, DENY_PUSH, 'ends turn: …', 'log ends'], 'blocked'],
    ['a denial followed by a read', [EDIT, DENY_PUSH, 'runs: git status', GIVE_UP, 'log ends'], 'blocked'],
    ['a wait after a denial', [DENY_PUSH, END_TURN_WAITING, 'log ends'], 'blocked'],
    ['a long question with no work', [ASK_AT_LENGTH, 'log ends'], 'blocked'],
    ['a question in place of the work', ['runs: ls', ASK, 'log ends'], 'blocked'],
    ['a denial while a server keeps the agent alive', [START_AGENT, SERVER, DENY_PUSH, GIVE_UP, '2s pass'], 'blocked'],
  ],
});

test('names the denied tools and commands, and is the only finding', () => {
  expect(replayTimeline([DENY_PUSH, 'is denied: npm publish', END_TURN_WAITING, 'log ends']).findings).toMatchObject([
    { message: expect.stringContaining('use Bash was denied'), evidence: ['Denied: git push', 'Denied: npm publish'] },
  ]);
});
