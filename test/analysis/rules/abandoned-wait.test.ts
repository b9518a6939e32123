import { defineSessionRuleTests, END_TURN_DONE, END_TURN_WAITING, START_AGENT, START_WATCHER } from './timeline.js';

const BUILD = 'backgrounds t1: make release';

const KILLED_AT_EXIT = [END_TURN_DONE, 't1 is killed', 'log ends'];
const GIVE_UP = 'ends turn: The approval never arrived, so I could not merge.';
const THREE_EDITS = ['edits a.ts', 'edits b.ts', 'edits c.ts'];
const KILLED_WAIT = [START_WATCHER, END_TURN_WAITING, 't1 is killed', 'woken'];
const createSubagentSteps = (command) => [
  `subagent a1 backgrounds t1: ${command}`,
  't1 is killed',
  'subagent a1 reports: Done.',
];

defineSessionRuleTests('abandoned-wait', {
  valid: [
    ['a watcher that nobody needed any more', [START_WATCHER, ...KILLED_AT_EXIT], 'leftovers'],
    ['a server under a timeout', ['backgrounds t1: timeout 60 python3 -m http.server', ...KILLED_AT_EXIT], 'leftovers'],
    [
      'an unknown program that served a request',
      ['backgrounds t1: ./app', 'runs: curl localhost:80', ...KILLED_AT_EXIT],
      'leftovers',
    ],
    ['a program that may be a server', ['backgrounds t1: cargo run', ...KILLED_AT_EXIT], 'leftovers'],
    ['work that the agent moved on from', [BUILD, ...THREE_EDITS, ...KILLED_AT_EXIT], 'leftovers'],
    ['work that the agent ran again', [BUILD, 'runs: make -j1 release', ...KILLED_AT_EXIT], 'leftovers'],
    ['work that a user killed', ['a user is present', BUILD, ...KILLED_AT_EXIT], 'leftovers'],
    ['a killed wait before finished work', [...KILLED_WAIT, 'runs: git merge', END_TURN_DONE, 'log ends'], 'clean'],
    ['a killed wait long before another failure', [...KILLED_WAIT, ...THREE_EDITS, GIVE_UP, 'log ends'], 'clean'],
    [
      'the timeout of an unneeded watcher',
      [START_WATCHER, END_TURN_DONE, 't1 is killed', 'woken', 'ends turn: Noted.', 'log ends'],
      'clean',
    ],
    ["a subagent's server", [...createSubagentSteps('npm start'), END_TURN_DONE, 'log ends'], 'clean'],
    [
      "a subagent's work that its parent ran again",
      [...createSubagentSteps('make'), 'runs: make', END_TURN_DONE, 'log ends'],
      'clean',
    ],
    ['a finished job', [END_TURN_DONE, 'log ends'], 'clean'],
    ['a wait on live work', [BUILD, END_TURN_WAITING, 'log ends'], 'open'],
    [
      'a log saved between the end of a task and the wake-up',
      [BUILD, END_TURN_WAITING, 't1 completed', 'log ends'],
      'open',
    ],
    [
      'a task that ended while the message was being written',
      [BUILD, 't1 completed', END_TURN_WAITING, 'log ends'],
      'open',
    ],
    ['a supervised agent that has not exited', [START_AGENT, 'prompted', END_TURN_WAITING, '1m pass'], 'open'],
    ['an earlier wait that a prompt ended', [END_TURN_WAITING, 'prompted', END_TURN_DONE, 'log ends'], 'clean'],
  ],
  invalid: [
    ['work killed behind a message of success', [BUILD, ...KILLED_AT_EXIT], 'abandoned'],
    [
      'work under a timeout that is killed at exit',
      ['backgrounds t1: timeout 600 make', ...KILLED_AT_EXIT],
      'abandoned',
    ],
    ['work that was polled last', [BUILD, ...THREE_EDITS, 'polls t1', ...KILLED_AT_EXIT], 'abandoned'],
    ['work whose kill is not recorded', [START_AGENT, BUILD, END_TURN_DONE, 'agent exits'], 'abandoned'],
    ['a subagent killed at exit', ['delegates t1', ...THREE_EDITS, ...KILLED_AT_EXIT], 'abandoned'],
    [
      "a subagent's work killed at its report",
      [...createSubagentSteps('make'), 'edits a.ts', END_TURN_DONE, 'log ends'],
      'abandoned',
    ],
    ['a watcher killed after the agent gave up', [START_WATCHER, GIVE_UP, 't1 is killed', 'log ends'], 'abandoned'],
    ['giving up after a killed wait', [...KILLED_WAIT, 'runs: ls done', GIVE_UP, 'log ends'], 'abandoned'],
    ['doing nothing after a killed wait', [...KILLED_WAIT, 'ends turn: Noted.', 'log ends'], 'abandoned'],
    ['giving up after a call timed out', ['times out: gh run watch 7', GIVE_UP, 'log ends'], 'abandoned'],
    ['a wait for nothing', ['runs: git push', END_TURN_WAITING, 'log ends'], 'abandoned'],
    [
      'a wait for a task that the model knows to be over',
      [BUILD, 't1 failed', 'runs: cat log', END_TURN_WAITING, 'log ends'],
      'abandoned',
    ],
    ['a wait for a job started with &', ['runs: make release > log &', END_TURN_WAITING, 'log ends'], 'abandoned'],
    ['a task killed at exit', [START_WATCHER, END_TURN_WAITING, 't1 is killed', 'log ends'], 'abandoned'],
    ['an exit with the task alive', [START_AGENT, BUILD, END_TURN_WAITING, 'agent exits'], 'abandoned'],
    [
      'any wait of an agent that is never woken',
      ['agent: Codex', 'starts: make release', END_TURN_WAITING, 'log ends'],
      'abandoned',
    ],
    ['a tailed session that has gone quiet', [END_TURN_WAITING, '1m pass'], 'abandoned'],
  ],
});
