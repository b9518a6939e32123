import { defineSessionRuleTests, END_TURN_DONE, END_TURN_WAITING, START_AGENT, START_WATCHER } from './timeline.js';

const SERVER = 'backgrounds t1: python3 -m http.server';
const TESTS = 'backgrounds t2: npm test';

defineSessionRuleTests('orphaned-task', {
  valid: [
    ['a task that was stopped first', [SERVER, 't1 is stopped', END_TURN_DONE, 'log ends'], 'clean'],
    ['a task that the agent waits for', [TESTS, END_TURN_WAITING, 'log ends'], 'open'],
    ['a subagent, which will report', ['delegates a1', END_TURN_DONE, 'log ends'], 'open'],
    ['live work, on wording alone', [START_AGENT, TESTS, END_TURN_DONE, '1h pass'], 'open'],
    ['a server that live work may need', [START_AGENT, SERVER, TESTS, END_TURN_DONE, '1m pass'], 'open'],
    ['a live watcher inside --max-wait', [START_AGENT, START_WATCHER, END_TURN_DONE, '10m pass'], 'open'],
    ['a server between the turns of a host', [`${START_AGENT} for a host`, SERVER, END_TURN_DONE, '1h pass'], 'open'],
  ],
  invalid: [
    ['any task at the end of a log', [TESTS, END_TURN_DONE, 'log ends'], 'leftovers'],
    ['a task that the exit killed', [SERVER, END_TURN_DONE, 't1 is killed', 'log ends'], 'leftovers'],
    ['a live server within seconds', [START_AGENT, SERVER, END_TURN_DONE, '2s pass'], 'leftovers'],
    [
      'an unknown program idle on a port',
      [START_AGENT, 'backgrounds t1: ./app', END_TURN_DONE, 't1 sits idle on port 80', '2s pass'],
      'leftovers',
    ],
    ['a live watcher after --max-wait', [START_AGENT, START_WATCHER, END_TURN_DONE, '45m pass'], 'leftovers'],
    ['live work after --max-work', [START_AGENT, TESTS, END_TURN_DONE, '2h pass'], 'leftovers'],
  ],
});
