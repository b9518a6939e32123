import { defineSessionRuleTests, END_TURN_DONE, START_AGENT } from './timeline.js';

const SERVER = 'orphan on port 3000: node server.js';

defineSessionRuleTests('orphaned-process', {
  valid: [
    ['a server that the agent may still use', [START_AGENT, 'prompted', SERVER, '1m pass'], 'open'],
    [
      'an active process that holds the output pipe',
      [START_AGENT, 'starts: make &', 'orphan at work holding the call: make'],
      'open',
    ],
    ['a server between the turns of a host', [`${START_AGENT} for a host`, END_TURN_DONE, SERVER, '1h pass'], 'clean'],
  ],
  invalid: [
    [
      'anything that outlives the agent',
      [START_AGENT, END_TURN_DONE, 'orphan at work: make', 'agent exits'],
      'leftovers',
    ],
    [
      'an idle process that holds the output pipe',
      [START_AGENT, 'starts: npm start & kill $!', 'orphan holding the call: node server.js'],
      'open',
    ],
    ["a finished job's idle server", [START_AGENT, END_TURN_DONE, SERVER, '5s pass'], 'leftovers'],
  ],
});
